package lower

// quantizedOperators are keyed like operators: the domain comes first unless it
// is the standard one, as in "com.microsoft.QGemm".
var quantizedOperators = map[string]operator{}
