package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/pump"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/tasks/step/copy"
)

// copyOnDaemon sends the files that a copy reads, and saves those that it writes.
func (c *cli) copyOnDaemon(r copy.Request) (reports []pump.Report, err error) {
	daemon, err := c.daemon()
	if err != nil {
		return nil, fmt.Errorf("%w; or define the servers in a file, and name it with --config", err)
	}
	from, to := r.Spec.Ends()
	paths := map[string]string{"from": from.Path, "to": to.Path, "rejects": r.Spec.Rejects}
	if err := pump.CheckRejectsPath(paths["rejects"], from.Path, to.Path); err != nil {
		return nil, err
	}
	// The copy commits on the daemon whether or not its rejects can be saved here.
	for _, path := range []string{paths["to"], paths["rejects"]} {
		if path == "" {
			continue
		}
		probe, err := newDraft(path)
		if err != nil {
			return nil, err
		}
		probe.discard()
	}
	if info, err := os.Stat(to.Path); err == nil && !info.IsDir() && r.Spec.Mode == "" {
		return nil, pump.FileExists(to.Path)
	}
	uploads := map[string]io.Reader{}
	for key, isRead := range map[string]bool{"from": true, "to": r.Spec.Mode == copyspec.Append || to.Table != "", "rejects": r.Spec.Watermark != ""} {
		if !isRead || paths[key] == "" {
			continue
		}
		file, err := os.Open(paths[key])
		if key != "from" && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		uploads[key] = file
	}

	spec, err := json.Marshal(r.Spec)
	if err != nil {
		return nil, err
	}
	var drafts []*draft
	defer func() {
		for _, d := range drafts {
			d.discard()
		}
	}()
	sent, err := daemon.Copy(c.ctx, client.CopyRequest{Copy: spec, Params: r.Params}, uploads, func(frame client.CopyFrame, content io.Reader) error {
		switch file := frame.File; {
		case frame.Progress != nil:
			r.Progress(pump.Progress(*frame.Progress))
		case file == nil:
			fmt.Fprint(r.Log, frame.Log)
		default:
			d, err := receiveFile(paths[file.Key], file, r.Spec.Mode, content)
			if d != nil {
				drafts = append(drafts, d)
			}
			if err == nil && file.Key == "rejects" {
				return d.publish()
			}
			return err
		}
		return nil
	})
	for _, d := range drafts {
		if err == nil && !d.published {
			err = d.publish()
		}
	}
	for _, report := range sent {
		reports = append(reports, pump.Report(report))
	}
	return reports, err
}

func receiveFile(path string, file *client.CopyFile, mode copyspec.Mode, content io.Reader) (*draft, error) {
	if path == "" || file.Key == "from" {
		return nil, fault.Unavailable.Errorf("the daemon sent a file that was not asked for")
	}
	if file.Name != "" {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return nil, err
		}
		path = filepath.Join(path, filepath.Base(file.Name))
		if _, err := os.Stat(path); err == nil && mode == "" {
			return nil, pump.FileExists(path)
		}
	}
	d, err := newDraft(path)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(d, content)
	return d, err
}
