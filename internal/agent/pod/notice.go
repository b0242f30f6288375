package pod

import (
	"context"
	"log/slog"
	"time"
)

// Notice logs a lasting condition once, and again when it changes.
type Notice struct {
	Log   *slog.Logger
	Level slog.Level
	last  string
}

// Set names the condition that holds now. Empty means none.
func (n *Notice) Set(text string) {
	if text != n.last && text != "" {
		n.Log.Log(context.Background(), n.Level, text)
	}
	n.last = text
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
