package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"

	"github.com/executive-sql/executive/internal/fault"
)

// A Lock says who can read a backup. The zero Lock leaves it unencrypted.
type Lock struct {
	Passphrase string
	// Recipients are age's public keys, and Identities the text of a file of its private ones.
	Recipients []string
	Identities string
}

const ageHeader = "age-encryption.org/"

// Encrypt has write fill w, through the lock.
func (l Lock) Encrypt(w io.Writer, write func(io.Writer) error) error {
	var to []age.Recipient
	switch {
	case l.Passphrase != "":
		one, err := age.NewScryptRecipient(l.Passphrase)
		if err != nil {
			return err
		}
		to = append(to, one)
	case len(l.Recipients) > 0:
		var err error
		if to, err = age.ParseRecipients(strings.NewReader(strings.Join(l.Recipients, "\n"))); err != nil {
			return fault.Invalid.Errorf("--recipient takes a public key that begins with age1, as age-keygen prints")
		}
	default:
		return write(w)
	}
	encrypted, err := age.Encrypt(w, to...)
	if err != nil {
		return err
	}
	if err := write(encrypted); err != nil {
		return err
	}
	return encrypted.Close()
}

// Decrypt returns the backup in r, which is encrypted if and only if the lock is set.
func (l Lock) Decrypt(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(len(ageHeader))
	var keys []age.Identity
	switch encrypted, locked := string(start) == ageHeader, l.Passphrase+l.Identities != ""; {
	case !encrypted && !locked:
		return buffered, nil
	case !encrypted:
		// Whoever gives a passphrase trusts the file because it opens with that.
		return nil, fault.Invalid.Errorf("it is not encrypted; if that is as you expect, leave out --passphrase-file and --identity")
	case !locked:
		return nil, fault.Invalid.Errorf("it is encrypted; give --passphrase-file or --identity")
	case l.Passphrase != "":
		one, err := age.NewScryptIdentity(l.Passphrase)
		if err != nil {
			return nil, err
		}
		one.SetMaxWorkFactor(20) // 1 GB of memory, and four times what Encrypt asks for
		keys = append(keys, one)
	default:
		var err error
		if keys, err = age.ParseIdentities(strings.NewReader(l.Identities)); err != nil {
			return nil, fault.Invalid.Errorf("--identity takes a file of private keys, as age-keygen writes")
		}
	}
	plain, err := age.Decrypt(buffered, keys...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, errors.New("the passphrase or identity does not open it")
	} else if err != nil {
		return nil, fmt.Errorf("it cannot be decrypted: %w", err)
	}
	return plain, nil
}
