package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Peers is what a policy says of the lists of peers in an application's own syntax.
type Peers struct {
	// Lists is sorted by key.
	Lists []model.PeerList
}

const defaultSeparator = ","

// keyedSettings are those whose names end in a key of the ConfigMap.
var keyedSettings = []string{v1alpha1.SettingPeers, v1alpha1.SettingPeersSeparator}

func isKeyed(name string) bool {
	return slices.ContainsFunc(keyedSettings, func(start string) bool { return strings.HasPrefix(name, start) })
}

// adviseOfName is for a name, without its prefix, that is no setting. A keyed one is compared without its key.
func adviseOfName(typed string) string {
	names := settingNames()
	word, key, _ := strings.Cut(typed, ".")
	for _, start := range keyedSettings {
		start = strings.TrimPrefix(start, prefix)
		if nearest(typed, settingNames()) == "" && nearest(word+".", []string{start}) != "" {
			return "the nearest is " + prefix + start + cmp.Or(key, "KEY")
		}
		names = append(names, start+"KEY")
	}
	return advice(typed, prefix, names)
}

// PeerLists returns none for a workload without members.
func (s *Settings) PeerLists() []model.PeerList {
	if s.Peers == nil {
		return nil
	}
	return s.Peers.Lists
}

func (s *Settings) readPeers(annotations map[string]string) error {
	var lists []model.PeerList
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		if key, is := strings.CutPrefix(name, v1alpha1.SettingPeersSeparator); is {
			if _, paired := annotations[v1alpha1.SettingPeers+key]; !paired {
				return fmt.Errorf("the policy's annotation %s has no template to go with; add %s, or remove it", name, v1alpha1.SettingPeers+key)
			}
		} else if key, is := strings.CutPrefix(name, v1alpha1.SettingPeers); is {
			list, err := peerList(key, annotations)
			if err != nil {
				return err
			}
			lists = append(lists, list)
		}
	}
	if len(lists) > model.MaxPeerLists {
		return fmt.Errorf("the policy has %d annotations %sKEY, and may have %d; remove some",
			len(lists), v1alpha1.SettingPeers, model.MaxPeerLists)
	}
	if len(lists) > 0 {
		s.Peers = &Peers{Lists: lists}
	}
	return nil
}

// checkPeersHaveMembers refuses a policy under which no workload gets the ConfigMap, for which its pods would wait for good.
func (s *Settings) checkPeersHaveMembers(annotations map[string]string) error {
	if s.Peers == nil {
		return nil
	}
	name := v1alpha1.SettingPeers + s.Peers.Lists[0].Key
	if s.Duplicated {
		return fmt.Errorf("%s lists the members of one ensemble, and replicaSchedulingType Duplicated makes one in every cluster; "+
			"make it Divided, or remove the annotation", name)
	}
	if _, asked := annotations[v1alpha1.SettingMode]; asked && s.Mode == v1alpha1.ModeStateless {
		return fmt.Errorf("%s lists members, and %s is Stateless, which has none; remove one of them", name, v1alpha1.SettingMode)
	}
	return nil
}

func peerList(key string, annotations map[string]string) (model.PeerList, error) {
	name, separatorName := v1alpha1.SettingPeers+key, v1alpha1.SettingPeersSeparator+key
	// A YAML block ends in a line end, which is no part of a member's entry. A separator may well be one.
	list := model.PeerList{Key: key, Template: strings.TrimSpace(annotations[name]), Separator: defaultSeparator}
	if separator, set := annotations[separatorName]; set {
		list.Separator = separator
	}
	switch {
	case model.IsOwnKey(key):
		return list, fmt.Errorf("the policy's annotation %s names a key that the scheduler writes itself; choose another", name)
	// Asking this of the longer name leaves every key room for a separator.
	case len(validation.IsConfigMapKey(key)) > 0 || len(validation.IsQualifiedName(separatorName)) > 0:
		return list, fmt.Errorf("the policy's annotation %s does not end in a valid key; "+
			"use at most %d letters, digits, '-', '_' and '.', ending in a letter or a digit",
			name, validation.DNS1123LabelMaxLength-len(strings.TrimPrefix(v1alpha1.SettingPeersSeparator, prefix)))
	case list.Separator == "":
		return list, fmt.Errorf(`the policy's annotation %s is empty; quote a space as " " and a line end as "\n", or remove it to get a comma`,
			separatorName)
	}
	if err := checkText(separatorName, list.Separator); err != nil {
		return list, err
	}
	if err := checkText(name, list.Template); err != nil {
		return list, err
	}
	if err := checkPeerTemplate(list.Template); err != nil {
		return list, fmt.Errorf("the policy's annotation %s is %q: %w", name, list.Template, err)
	}
	return list, nil
}

func checkText(name, text string) error {
	if len(text) > model.MaxPeerText {
		return fmt.Errorf("the policy's annotation %s is longer than %d bytes; shorten it", name, model.MaxPeerText)
	}
	// No container starts with a NUL in a variable.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return fmt.Errorf("the policy's annotation %s is %q: it has a control character; remove that", name, text)
	}
	return nil
}

// meantAsPlaceholder leaves out the braces of an object, such as {"id": 1}, which has one of these signs inside.
var meantAsPlaceholder = regexp.MustCompile(`\$?\{[^{}:=,"']+\}`)

func checkPeerTemplate(template string) error {
	var hasPlaceholder bool
	for _, found := range meantAsPlaceholder.FindAllString(template, -1) {
		braced, isVariable := strings.CutPrefix(found, "$")
		switch known := slices.Contains(model.PeerPlaceholders, braced); {
		case known && strings.Contains(template, "{"+braced+"}"):
			return fmt.Errorf("{%s} has two pairs of braces; write %[1]s", braced)
		case known:
			hasPlaceholder = true
		case !isVariable:
			return fmt.Errorf("%s is not a placeholder; %s", found, advice(found, "", model.PeerPlaceholders))
		}
	}
	if strings.Count(template, "{") != strings.Count(template, "}") {
		return errors.New("it has a brace without its partner; write a placeholder as in {address}")
	}
	if !hasPlaceholder {
		return errors.New("it has no placeholder, so every member would read the same; write one member's entry, as in {name}={address}:2380")
	}
	return nil
}
