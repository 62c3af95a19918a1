(call target: (identifier) @_def (arguments . (alias) @name) (#eq? @_def "defprotocol")) @interface
(call target: (identifier) @_def (arguments . (alias) @name) (#eq? @_def "defmodule")) @module
(call target: (identifier) @_def
  (arguments . [(identifier) @name (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#any-of? @_def "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate")) @function
(call target: [(identifier) @named (dot right: (identifier) @named)])
(binary_operator operator: "|>" right: (identifier) @named)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @maybe))
[(alias) (atom)] @maybe
(unary_operator operand: (call target: (identifier) @_attribute
  (arguments (binary_operator left: (call target: (identifier) @label)))) (#eq? @_attribute "spec"))
