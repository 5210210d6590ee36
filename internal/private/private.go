// Package private lets a public package share plumbing with the rest of this module without exporting it.
//
// A public type embeds a [Field] under an unexported alias. The field's only method is unexported too, so the type's
// API does not grow, and only [Of] can read the field.
package private

// Field holds a value that [Of] returns.
type Field[T any] struct{ value T }

// Hold returns a field with a value.
func Hold[T any](value T) Field[T] { return Field[T]{value: value} }

func (f Field[T]) get() T { return f.value } //nolint:unused // Of calls it

// Of returns the value of the field that holder embeds.
func Of[T any](holder interface{ get() T }) T { return holder.get() }
