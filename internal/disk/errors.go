package disk

import "fmt"

// MarkFull adds a store's own error for a full disk to err, if that is its cause.
func MarkFull(err, kind error) error {
	if IsFull(err) {
		return fmt.Errorf("%w: %w", kind, err)
	}
	return err
}
