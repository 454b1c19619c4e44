// Package text runs text models as Hugging Face publishes them: it turns texts
// into vectors, ranks passages for a query, classifies texts and finds entities.
//
// A model is a folder, such as "ffwd pull" fetches. BERT, RoBERTa, XLM-R and
// DistilBERT load from model.safetensors, and any other architecture from an ONNX
// file. The folder's settings decide the pooling, the length and all else, so
// that results are those of sentence-transformers and transformers.
//
// A text's result does not depend on the others in its call. Besides that result,
// a call needs a bounded amount of memory, and it looks at its context after each
// batch of tokens. docs/text.md has the details.
package text
