// Package text runs text models as Hugging Face publishes them.
package text
