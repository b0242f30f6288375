package driver

import "regexp"

// System is one kind of server that the agent can drive. Later releases may add fields, whose zero values change nothing.
type System struct {
	// Name is the value of --system.
	Name string
	New  func(Options) Driver
	// DefaultPorts needs at least Client.
	DefaultPorts Ports
	Capabilities Capabilities

	// Credentials names the files of Options.SecretDir that Configure reads. A change of one restarts the servers in turn.
	// Their SHA-256 is reported, so that a person can wait for that: refuse one that could be guessed.
	Credentials []string
	// KeyStoreFile is a file of the TLS folder from which the server reads its key and its certificate together, or empty.
	KeyStoreFile string
	// ReloadsCertificate says that the server takes up a new certificate, though no new authority, without a restart.
	ReloadsCertificate bool
	// KeepsSilentConnections says that the server never gives up a connection to a peer that has fallen silent.
	// The agent then restarts it if a partition has healed and no quorum returns.
	KeepsSilentConnections bool
	// SignsOfDamage matches what the server prints as it ends because it cannot read its data.
	// Such a member is replaced unasked, and its data set aside. With nil, none is.
	SignsOfDamage *regexp.Regexp
}

// Capabilities are what a system can do beyond adding and removing voters. The agent reports them, and the scheduler plans by them.
type Capabilities struct {
	// Learners says that a server can copy the data before it gets a vote. Without that, a member is added
	// only while the others would be a majority of the longer list, and so an ensemble of one cannot grow.
	Learners bool
	// HandOver says that the leader can be chosen. Without that, a leader must be able to remove itself.
	HandOver bool
	// Recovery says that one server can go on alone after the majority is lost. It needs Learners.
	Recovery bool
	// MaxVoters is the most voters that the system allows, or 0 for no limit of its own.
	// An ensemble of that size moves by removing a member before its replacement joins.
	MaxVoters int32
}
