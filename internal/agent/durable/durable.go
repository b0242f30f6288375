// Package durable changes files so that a crash leaves the old state or the new one.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// TempPrefix starts the name of what a crash in WriteFile can leave behind.
const TempPrefix = ".quorum-agent-"

// WriteFile replaces the file at path, and returns once it is on the disk.
func WriteFile(path string, data []byte, mode os.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), TempPrefix)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return Rename(temp.Name(), path)
}

// Rename moves a file or folder, and returns once the new name is on the disk.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return flush(filepath.Dir(to))
}

// CopyFolder copies a folder to a new one, for its owner alone, and returns once all of the copy is on the disk.
func CopyFolder(from, to string) error {
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return FlushFolder(to)
}

// FlushFolder makes a folder its owner's alone, and returns once all of it is on the disk.
func FlushFolder(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// etcd warns of a data folder that others can read.
		if entry.IsDir() {
			err = os.Chmod(path, 0o700)
		}
		return errors.Join(err, flush(path))
	})
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
