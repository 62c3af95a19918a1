; Express, Hono, and the routers that look like them. Clients have the same methods, but other names.
(call_expression function: (member_expression object: (_) @router property: (_) @method)
  arguments: (arguments . [(string) (template_string)] @url
    [(identifier) (member_expression) (call_expression) (arrow_function) (function_expression)]
    @handler .)
  (#any-of? @method "get" "post" "put" "patch" "delete" "head" "options" "all")
  (#match? @url "^.[/*]")
  (#not-match? @router "^(?i:(this\\.)?\\$?(axios|http|\\w{0,20}client|request|agent|cy))\\b")) @route
; `router.route("/orders").get(list).post(create)`
(call_expression function: (member_expression object: [
    (call_expression function: (member_expression object: (_) @router property: (_) @_f)
      arguments: (arguments . (string) @url .))
    (call_expression function: (member_expression object: [
      (call_expression function: (member_expression object: (_) @router property: (_) @_f)
        arguments: (arguments . (string) @url .))
      (call_expression function: (member_expression object:
        (call_expression function: (member_expression object: (_) @router property: (_) @_f)
          arguments: (arguments . (string) @url .))))]))]
    property: (_) @method)
  arguments: (arguments (_) @handler .)
  (#eq? @_f "route") (#any-of? @method "get" "post" "put" "patch" "delete" "all")) @route
(call_expression function: (member_expression object: (_) @router property: (_) @_f)
  arguments: (arguments . (string) @url [(identifier) (member_expression) (call_expression)] @handler .)
  (#any-of? @_f "use" "route")) @mount
(variable_declarator name: (identifier) @name value: (call_expression
  function: (member_expression property: (_) @_f) arguments: (arguments . (string) @url))
  (#eq? @_f "basePath")) @group
