; Flask and FastAPI.
(decorator (call function: (attribute object: (_) @router attribute: (_) @method)
  arguments: (argument_list . (string) @url))
  (#any-of? @method "get" "post" "put" "patch" "delete" "head" "options" "websocket")
  (#match? @url "^.(/|.$)")) @route
(decorator (call function: (attribute object: (_) @router attribute: (_) @_f)
  arguments: (argument_list . (string) @url))
  (#any-of? @_f "route" "api_route") (#set! method "GET")) @route
(decorator (call function: (attribute object: (_) @router attribute: (_) @_f)
  arguments: (argument_list . (string) @url (keyword_argument name: (_) @_key value: (_) @method)))
  (#any-of? @_f "route" "api_route") (#eq? @_key "methods")) @route
(call function: (attribute object: (_) @router attribute: (_) @_f)
  arguments: (argument_list . (string) @url
    [(identifier) @handler (attribute) @handler
     (keyword_argument name: (_) @_key value: (_) @handler)])
  (#any-of? @_f "add_url_rule" "add_api_route") (#any-of? @_key "view_func" "endpoint")) @route
(assignment left: (identifier) @name right: (call
  arguments: (argument_list (keyword_argument name: (_) @_key value: (string) @url)))
  (#any-of? @_key "prefix" "url_prefix")) @group
(call function: (attribute object: (_) @router attribute: (_) @_f)
  arguments: (argument_list . [(identifier) (attribute)] @handler)
  (#any-of? @_f "include_router" "register_blueprint")) @mount
(call function: (attribute object: (_) @router attribute: (_) @_f)
  arguments: (argument_list . [(identifier) (attribute)] @handler
    (keyword_argument name: (_) @_key value: (string) @url))
  (#any-of? @_f "include_router" "register_blueprint") (#any-of? @_key "prefix" "url_prefix")) @mount
