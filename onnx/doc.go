// Package onnx loads networks of dense layers as PyTorch, scikit-learn and Keras
// export them, from table pipelines to transformer encoders and recurrent
// layers, and saves any network as an ONNX file.
//
// A model runs on rows, in any number, whatever batch size its file declares.
// A row is all the axes of an input after the batch, except that leading axes
// which every operator treats independently count as rows too. Several inputs
// or outputs lie side by side in a row, where [Info] places them. Fields of
// integers and text, and those with an open axis such as the tokens of a text,
// go through [forward.Network.RunFields].
//
// Whatever the package does not understand is an error at load: an operator, an
// attribute, or a computation that would mix rows. If the file is valid, the
// error is an [*UnsupportedError].
//
// Files need not be trusted. Loading takes time and memory in proportion to their
// size, and external data is read only from the model's own folder and the one
// that it resolves to.
//
// The operators, opsets and limits are listed in docs/models.md.
package onnx
