(call method: (_) @method arguments: (argument_list . [(string) (simple_symbol)] @url
  (pair key: (_) @_key value: (string) @handler))
  (#any-of? @method "get" "post" "put" "patch" "delete" "match") (#match? @_key "^:?to$")) @route
(call method: (_) @method arguments: (argument_list . (pair key: (string) @url value: (string) @handler))
  (#any-of? @method "get" "post" "put" "patch" "delete" "match")) @route
(call method: (_) @_f arguments: (argument_list . [(string) @handler (pair value: (string) @handler)])
  (#eq? @_f "root") (#set! method "GET")) @route
(call method: (_) @_f arguments: (argument_list . (simple_symbol) @url
  (pair key: (_) @_only value: (_) @only)? (pair key: (_) @_except value: (_) @except)?)
  (#eq? @_f "resources") (#match? @_only "^:?only$") (#match? @_except "^:?except$")
  (#set! actions "GET / index, POST / create, GET /new new, GET /:id show, GET /:id/edit edit, PATCH /:id update, PUT /:id update, DELETE /:id destroy")) @route
(call method: (_) @_f arguments: (argument_list . (simple_symbol) @url) block: (_) @group
  (#eq? @_f "resources") (#set! inside ":id"))
(call method: (_) @_f arguments: (argument_list . [(string) (simple_symbol)] @url) block: (_) @group
  (#any-of? @_f "namespace" "scope"))
; Inside `resources`, a route that names no handler goes to the action of its own name.
(call method: (_) @method arguments: (argument_list . [(string) (simple_symbol)] @url @action)
  (#any-of? @method "get" "post" "put" "patch" "delete") (#match? @action "^.\\w+.?$")) @route
(call method: (_) @_f block: (_) @group (#eq? @_f "collection") (#set! outside ":id"))
