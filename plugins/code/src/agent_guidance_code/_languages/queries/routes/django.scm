(call function: (identifier) @_f
  arguments: (argument_list . (string) @url . [(identifier) (attribute) (call) (lambda)] @handler)
  (#any-of? @_f "path" "re_path" "url") (#not-match? @handler "^include\\(")) @route
(call function: (identifier) @_f
  arguments: (argument_list . (string) @url . (call function: (identifier) @_include
    arguments: (argument_list . [(string) @handler (identifier) @handler (attribute) @handler
      (tuple . (_) @handler)])))
  (#any-of? @_f "path" "re_path" "url") (#eq? @_include "include")) @mount
(call function: (identifier) @_f
  arguments: (argument_list . (string) @url . (call arguments: (argument_list . (list))))
  (#any-of? @_f "path" "re_path" "url")) @group
; The routers of Django REST framework.
(call function: (attribute object: (_) @_router attribute: (_) @_f)
  arguments: (argument_list . (string) @url . [(identifier) (attribute)] @handler)
  (#eq? @_f "register") (#match? @_router "(?i)router")) @route
