package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// A Client fetches files from Hugging Face or a mirror of it.
type Client struct {
	Endpoint string // such as "https://huggingface.co"
	Token    string // or ""
	// Patience is how long the server may send nothing.
	Patience time.Duration
	// Progress gets a file's bytes as they come, and is closed after the last. The size is -1 if unknown.
	Progress func(name string, size int64) io.WriteCloser
}

// A repository is one model on the hub.
type repository struct {
	*Client
	endpoint       *url.URL
	name, revision string
}

var (
	commitID  = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// An exchange sends one request and those that it is redirected to.
type exchange struct {
	*repository
	commit, checksum string
}

// RoundTrip adds the token for the endpoint alone. Left to itself, net/http
// would also send it to the endpoint's subdomains and other ports.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	own := request.URL.Scheme == e.endpoint.Scheme && strings.EqualFold(request.URL.Host, e.endpoint.Host)
	if own && e.Token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+e.Token)
	}
	if e.endpoint.Scheme == "https" && request.URL.Scheme != "https" {
		return nil, errors.New("the server redirects from HTTPS to an unencrypted address")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && own {
		if commit := response.Header.Get("X-Repo-Commit"); commitID.MatchString(commit) {
			e.commit = commit
		}
		// The hub tags a large file with its SHA-256.
		for _, header := range []string{"ETag", "X-Linked-ETag"} {
			if tag := strings.Trim(response.Header.Get(header), `"`); sha256Hex.MatchString(tag) {
				e.checksum = tag
			}
		}
	}
	return response, err
}

// fetch copies a file to what create returns. Its error is fs.ErrNotExist if the model has no such file.
func (r *repository) fetch(ctx context.Context, name string, create func() (io.WriteCloser, error)) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	alarm := time.AfterFunc(r.Patience, func() { cancel(fmt.Errorf("the server has sent nothing for %v", r.Patience)) })
	defer alarm.Stop()
	defer func() {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // A redirect's address may hold a signature.
		}
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	file := (&url.URL{Path: name}).EscapedPath()
	address := r.endpoint.JoinPath(r.name, "resolve", url.PathEscape(r.revision), file)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	e := &exchange{repository: r}
	response, err := (&http.Client{Transport: e}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if e.commit != "" {
		r.revision = e.commit // so that all the files are of one version
	}
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the server answers %s: check the name, and for a private or gated model set HF_TOKEN", response.Status)
	default:
		return fmt.Errorf("the server answers %s", response.Status)
	}

	out, err := create()
	if err != nil {
		return err
	}
	progress, hash := r.Progress(name, response.ContentLength), sha256.New()
	_, err = io.Copy(io.MultiWriter(out, hash, progress, snooze{alarm, r.Patience}), response.Body)
	if err = errors.Join(err, out.Close(), progress.Close()); err == nil && e.checksum != "" && hex.EncodeToString(hash.Sum(nil)) != e.checksum {
		err = errors.New("the download is damaged: its SHA-256 is not the one that the server gave")
	}
	return err
}

// A snooze puts off an alarm whenever it is written to.
type snooze struct {
	alarm *time.Timer
	by    time.Duration
}

func (s snooze) Write(p []byte) (int, error) {
	s.alarm.Reset(s.by)
	return len(p), nil
}
