"""The phrases of which an approval is made, in lower case and without diacritics."""

from __future__ import annotations

import re


def any_of(*blocks: str) -> str:
    """Make one group of alternatives, from blocks that have one or more on each line."""
    lines = [line.strip() for block in blocks for line in block.strip().splitlines()]
    return f"(?:{'|'.join(lines)})"


_THE = any_of(r"""
    the|this|that|these|those|your
    all(?: (?:of )?(?:the|these|those|your))?(?: (?:two|three|four|five|six|[2-9]))?
""")
_NEW = r"(?:(?:new|revised|updated|proposed|suggested|planned|whole|full|entire|latest|simpler) )?"
_SAID = r"(?:proposed|suggested|described|outlined|listed|planned|said|discussed|laid out)"
_ABOVE = rf"(?: above| (?:that )?(?:you|you've|we) {_SAID})?"
_IT = any_of(r"""
    (?:exactly |just |precisely )?(?:that|this)|it|them|those|these|everything
    (?:it|this|that|them) all
    (?:all (?:of )?)?the above|all (?:of )?(?:it|this|that|them|those|these)
""")
# A plan can be followed but not made or written, as that would be more planning.
_IDEA = r"(?:plan|proposal|approach|design|recommendations?|suggestions?|solution|steps|one)"
_WORK = r"(?:changes?|edits?|fix(?:es)?|work|implementation|code|refactor(?:ing)?|updates?)"
_PLAN = any_of(rf"""
    {_IT}|{_THE} {_NEW}(?:{_IDEA}|{_WORK}|build|migration|feature|thing|lot){_ABOVE}
    all (?:two|three|four|five|six|[2-9])(?: steps| of them)?|both
    what you(?:'ve| have)? (?:{_SAID}|wrote|got|have)|plan|changes|implementation
""")
# "The build is fine" and "the fix works" speak of what is there already.
_JUDGED = rf"(?:{_IT}|plan|{_THE} {_NEW}(?:{_IDEA}|changes?|edits?){_ABOVE}|approach)"
# Things that are built, unlike a review or a comparison, which are more planning.
CODE_NOUN = any_of(rf"""
    {_WORK}|(?:feature|endpoint|route|migration|module|function|method|component|handler|service)s?
    (?:layer|parser|helper|wrapper|script|test|model|page|form|flag|hook|command|patch|table)s?
    rewrite|rename|cleanup|upgrade|integration|split|extraction|removal|logic|support|api|cli|ui
    cache|caching|schema|class|backend|frontend|middleware|validation|config|logging|retry|queue
""")
_VERY = r"(?:(?:very|really|pretty|totally|perfectly|absolutely|all|just|about|exactly) )?"
_GOOD = _VERY + any_of("""
    good|great|fine|ok|okay|perfect|right|correct|solid|reasonable|excellent|sensible|sound|awesome
    fantastic|brilliant|acceptable|spot on|clean|nice|lovely|wonderful|amazing|alright|legit
""")
_BEGIN = r"(?:start|begin|proceed|go(?: ahead)?|get (?:started|going))"
_CONTENT = r"(?:ok|okay|fine|good|happy|cool|comfortable|satisfied|on board)"
_BUILD = r"(?:go(?: ahead)?|start|begin|proceed|build|implement|edit|code)"
_GREEN_LIGHT = r"(?:approval|go ahead|green light|ok|blessing|permission|sign off|thumbs up)"

_PLAN_VI = any_of(r"""
    (?:ke hoach|phuong an|de xuat|plan|cach|huong|giai phap)(?: nay| do| tren| cua ban| cua em)?
    (?:nhu|loi) (?:ban|em) (?:noi|de xuat|trinh bay)
""")
_ME_VI = "(?:toi|minh|anh|chi)"

# These say "carry it out".
_GO = any_of(rf"""
    go (?:right |straight )?ahead|go for it|proceed|make it (?:so|happen)|do so|full steam ahead
    (?:go|go ahead|proceed|(?:move|press|push) (?:forward|ahead)|run|roll|get on) with {_PLAN}
    (?:approve|accept|ship|build|implement|apply|execute|carry out|follow) {_PLAN}|approved?
    please (?:implement|start|begin|execute)|bat dau (?:nhe|di|thoi)
    (?:edit|change|modify) the (?:files?|code)|go on then|finish the (?:job|work)
    do (?:what|whatever) (?:you need(?: to)?|it takes|is needed)|get {_IT} over with
    take it from here
    do {_IT}|do (?:what|as) you(?:'ve| have)? {_SAID}
    ^(?:go|begin|start|ship|implement|execute|build)$
    get {_IT} (?:merged|in|shipped|built|implemented|sorted|finished|out|started|going|moving)
    (?:land|merge|finish|tackle|action|complete) {_IT}|(?:work|run) through the steps|have a go
    (?:make|do|write) {_THE} {_NEW}{_WORK}{_ABOVE}|(?:run|fix|code|write|try) it
    do your thing|code it up
    carry {_IT} out|kick (?:it|this|things) off|get (?:{_IT} done|to it)
    give (?:it|that|this) a (?:go|shot|try|whirl)
    (?:start|begin) (?:building|coding|implementing|(?:work|working)(?: on)?|on)(?: {_IT})?
    (?:start|begin) (?:implementing {_PLAN}|(?:on |with )?the (?:work|implementation|build))
    (?:get|start) (?:cracking|to work|on it)|knock yourself out|have at it|fire away|crack on
    (?:you have|you've got|you got|here's) (?:my|the|a) {_GREEN_LIGHT}(?: to$)?|green light
    (?:permission|approval) granted|signed off|lgtm|sgtm|off you go|get (?:started|going|building)
    let's build
    get started (?:on|with) (?:{_IT}|the (?:work|implementation|build|changes))
    (?:carry on|continue|go on) (?:with|to) (?:the )?(?:build|implement(?:ing|ation)?|changes)
    (?:proceed|go ahead|move on) (?:to|with) (?:implement(?:ing)?|coding|building)(?: {_PLAN})?
    (?:move|press|push|forge|plough|plow) (?:forward|ahead)|press on|full speed ahead|onwards?
    send it|hit it|let (?:it|her|'er) rip|take it away|run with it|roll it out|get to work|go nuts
    go to town|go wild|dive in|jump in|dig in|get stuck in|hop to it|(?:bang|knock|crank) it out
    (?:get|start) (?:coding|moving|rolling|on with it)|(?:wire|hook|set) it (?:all )?up|code away
    let's (?:go|roll|rock|get (?:this|it) (?:going|rolling|built|moving|shipped))|build it out
    (?:put|set) (?:it|the plan) (?:into action|in motion)|make (?:it|this|that) (?:real|happen)
    (?:it's|that's|this is|we're|we are|you're) (?:a go|approved)|all systems go
    consider it approved
    (?:you're |you are )?(?:clear|cleared|authori[sz]ed|free|good|ok) to {_BUILD}|greenlit
    (?:i|we) (?:sign off|authori[sz]e|give (?:you )?(?:my|the) {_GREEN_LIGHT})(?: on)?(?: {_PLAN})?
    (?:start|begin) (?:editing|making|applying|executing|writing)(?: {_THE} {_WORK}| code| changes)?
    (?:start|begin) (?:implementation|work|the {_WORK})|go (?:build|implement|code)|go do it
    dong y|duyet|trien khai|tien hanh|(?:sua )?code di
    lam (?:di|luon|thoi|theo {_PLAN_VI}|(?:nhu |theo )?(?:vay|the) (?:di|nhe))
""")
GO = re.compile(rf"\b{_GO}\b")
# These may refer to whatever was mentioned just before.
POINTS_BACK = re.compile(r"\b(?:do (?:it|that|this|so|them|those)|(?:run|fix|write|try|send) it)\b")
# Alone, these may answer anything. Any other way to agree is firm.
BARE = re.compile(
    r"\b(?:y|yes|yeah?|yep|ya|yup|k+|sure|alright|all right|of course|start|begin|go"
    r"|^(?:ok(?:ay|e|i|ie|ey)?|fine(?! by| with)|perfect)|vang|duoc|chuan|đúng roi)\b"
)
# These orders may go on to name the work, as in "get started on those changes".
TAKES_OBJECT = re.compile(r"\b(?:ahead|forward|proceed|get \w+|to (?:start|begin)|implementation)$")
_NAMES_WORK = rf"(?:with|on|of|as|above|you|{_THE}|{_IT}|{_NEW}(?:{_IDEA}|{CODE_NOUN})|{_SAID})"
OBJECT = re.compile(rf"(?=(?:with|on|of) )(?>{_NAMES_WORK}(?: |$))+")
# Praise and "carry on" approve together, though neither does alone.
PRAISE_AND_CONTINUE = re.compile(
    r"\b(?:no|nothing|good|great|nice|love|like|sense|right)\b"
    r".{1,60}\b(?:carry on|continue|go on)\b"
)

AGREES = re.compile(
    any_of(
        _GO,
        rf"""
        y|yes+|yeah?|ya|yep|yup|k+|ok+|okay|oke|oki|okie|okey|sure|sure thing|alright|all right
        absolutely|definitely|certainly|of course|by all means|👍|✅|\+1|perfect|fine|go
        aye|yea|yah|yas|yessir|affirmative|roger(?: that)?|you bet|for sure
        (?:hell|heck|oh) ye(?:s|ah)
        okey dokey|okie dokie|alrighty|righto|deal|be my guest|that'll (?:do|work)|i'm sold|all set
        (?:i'm |i am )?all for it|(?:i'm |i am |we're )?in favou?r|count me in|thumbs up|🚢|ack
        (?:totally |fully )?agreed?(?: on (?:all (?:points|counts)|{_IT}))?|all approved|accepted
        confirm(?:ed)?|plan approved|all good|good to go
        (?:i|we) (?:totally |fully )?(?:agree|approve|accept|confirm)(?: with| to| of)?(?: {_PLAN})?
        (?:you|we) (?:can|may|should) {_GO}|start|begin|implement|execute|ship|please do
        (?:i'd like|i would like|i want|(?:i'm )?happy for) you to (?:{_GO}|{_BUILD})
        (?:i'm |we're )?(?:happy|ready|fine) to (?:{_GO}|{_BUILD})|ready when you are
        let's try {_PLAN}|yes to (?:all|{_PLAN})|that's (?:the plan|the way|a plan)|go build
        time to (?:build|code|implement)
        (?:you|we)(?: can| may|(?:'re| are) (?:clear|free|good|ok) to) (?:{_BEGIN}|{_BUILD})
        (?:{_JUDGED}|all) (?:(?:look|sound|seem)s? {_GOOD}|checks out)
        (?:looks|sounds|seems) {_GOOD}
        (?:{_JUDGED} (?:is|are)|(?:it|that|plan|the plan|approach)'s) (?:{_GOOD}|approved)
        works for me|{_JUDGED} works|sounds like a plan|(?:good|fine|ok) (?:with|by) me
        (?:proceed|move on|go on) to (?:the )?(?:build|implementation)(?: stage| phase)?
        (?:i'm |i am |we're )?(?:on board|{_CONTENT} with {_PLAN})
        (?:i have |i see )?no objections?(?: here)?|(?:{_JUDGED} )?suits me|{_JUDGED} will do
        (?:{_JUDGED} )?(?:has|gets) my {_GREEN_LIGHT}|(?:it's|that's) a yes|(?:we're|we are) good
        {_ME_VI} (?:ok|thay (?:on|duoc|ok|hop ly))|bat tay vao (?:lam|viec)
        (?:{_ME_VI} )?(?:dong y(?: het)?|nhat tri|chap nhan|chap thuan|(?:phe )?duyet|tan thanh)
        (?:toi |minh )?khong (?:phan doi|co y kien)(?: gi)?(?: them| nua)?
        duoc(?: do| day)?|vang|chot|chuan|đúng roi|on (?:roi|do|day|ap)(?: day)?|qua (?:on|duoc)
        (?:{_PLAN_VI}|vay|nghe|thay) (?:on|duoc|hop ly)(?: do| day)?
        (?:tien hanh|trien khai|thuc hien|bat dau)(?: thoi| lam| code)?
        (?:lam|code|trien|chien|chay|quat|xuc) (?:di|luon|thoi|nhe|ngay)
        cu (?:the |vay )?(?:ma )?(?:lam|trien)
        lam (?:theo {_PLAN_VI}|tiep di)
        (?:anh |chi )?lam giup (?:{_ME_VI}|em) (?:nhe|nha|di|luon|voi)
        """,
    )
)

_CHECK_BACK = r"(?:ask|wait|check(?: back| in)?|confirm)"
_WISHED = r"(?:want|wanted|need|needed|had in mind|asked for|was (?:after|thinking|\w+ing for))"
_WORRY = r"(?:problems?|worries|concerns?|issues?|complaints)"

# These neither agree nor cast doubt.
HARMLESS = re.compile(
    any_of(rf"""
    please|pls|plz|thanks|thank you|thx|ty|cheers|(?:thanks|thank you) (?:a lot|so much|very much)
    and|now|right away|then|just|so|let's|feel free to|many thanks|tysm|much appreciated|oh|ah|hey
    straight away|asap|today|already|in that case|that's (?:it|the one)|got it|understood|noted
    again
    fair enough|all yours|it's all yours|(?:i )?appreciate (?:it|that)|from the top
    in (?:that )?order
    (?:exactly |just )?(?:like|the way|how|as) you(?:'ve)? (?:{_SAID}|laid it out|wrote it|see fit)
    in full|end to end|(?:as )?per (?:the|your) plan|according to (?:the )?plan
    sir|mate|buddy|man|dude|bro|boss|friend|my friend|captain|chief|🚀|🙏|🎉|🙂|😊|😀|🔥|💯|👌|🙌
    (?:to|by|with|for|from) me|(?:on|from) my (?:side|end)|over to you|your way|that way
    continue|carry on|go on|keep going|whenever(?: you're ready| you like| you want)?|when ready
    when(?:ever)? you(?:'re| are) ready|at your convenience|take your time|no rush|have fun
    as (?:(?:you |we )?{_SAID}|written|is)|exactly|indeed|spot on|why not|not bad
    {_GOOD} (?:work|job|stuff|one|call|thinking)|(?:very )?(?:good|great|nice|cool)
    nice|cool|awesome|excellent|brilliant|sweet|lovely|wonderful|fantastic|beautiful|neat|superb
    solid
    (?:(?:that's|this is|it's|sounds like|looks like) (?:a|an|the) )?{_GOOD} (?:plan|approach|idea)
    all (?:two|three|four|five|six|[2-9])(?: steps)?|all of (?:it|them)
    (?:that's |this is )?much better
    i'm (?:convinced|sold|in)|(?:i )?(?:like|love) {_PLAN}
    (?:{_PLAN} )?makes (?:total |perfect )?sense|can't wait(?: to (?:see|try|use) {_IT})?
    don't (?:worry|stop)|i don't mind
    (?:i have |i see )?no (?:more |further )?{_WORRY}(?: here| with {_PLAN})?
    i(?:'d| would)? say|i think
    (?:i have )?no (?:more |further |other )?(?:questions|comments|notes|feedback|edits)
    (?:i have |there's |i see )?nothing (?:else |more |further )?(?:to (?:add|change|fix)|from me)
    (?:i )?(?:can't|don't|couldn't|didn't) (?:see|find|spot|think of|have) (?:any|a) {_WORRY}
    (?:i )?(?:can't|don't|couldn't|didn't) (?:see|find|spot) anything (?:wrong|missing|to change)
    (?:i see )?nothing (?:wrong|missing)(?: with {_IT})?|(?:i )?wouldn't change (?:a thing|anything)
    (?:i )?(?:couldn't agree more|can't argue with that|don't see why not|see no reason not to)
    (?:no need|(?:you )?don't (?:need|have)) to {_CHECK_BACK}(?: with| for)?(?: me)?(?: again)?
    (?:that's |this is )?(?:exactly|just) what (?:i|we) {_WISHED}
    no (?:changes|tests)(?: are)? (?:needed|required)|no changes from me
    (?:don't|do not) wait(?: for me)?
    let me know (?:when|once) (?:you're |it's )?(?:done|finished)|let me know once it's in
    nhe|nha|di|luon|roi|ngay|a|da|ban|em|cu|hay|vay|va|cu the|nhu (?:vay|the)|tiep tuc|giup {_ME_VI}
    cam on(?: (?:ban |em )?nhieu)?|(?:rat |qua )?(?:tot|hop ly)(?: lam| do| day)?|tuyet(?: voi)?
    đúng y {_ME_VI}|(?:theo (?:đúng )?|nhu |voi )?{_PLAN_VI}
    khong (?:co gi )?(?:can|phai) (?:sua|doi|them)|khong (?:sao|(?:co )?van de)(?: gi)?(?: dau)?
    (?:chua|khong) can (?:test|kiem tra|hoi|sua|doi|cho)(?: lai| gi| them| nua)*(?: dau)?
    """)
)

WHEN_DONE = any_of(r"""
    (?:when|once|after) (?:(?:you|it|that|everything)(?:'re|'s| are| is) )?(?:done|finished|green)
    (?:when|once|after) (?:you finish|you've finished|(?:the )?tests (?:pass|are green)|it passes)
    when (?:it's|it is|the pr is) (?:ready for review|ready to (?:test|merge|review)|up|merged)
    afterwards?|at the end|after each step|as you go|along the way|while you're (?:at it|there)
    after$
""")
_CHORE = r"(?:add|write|run|update) (?:the |some )?(?:unit )?(?:tests|docs|readme|changelog)"

# After a bare "ok" these may be remarks on the plan, so they pass only beside a firm go-ahead.
RIDERS = re.compile(
    any_of(rf"""
    (?:let me know|ping me|tell me|report back|commit|open a pr|{_CHORE}) {WHEN_DONE}
    {_CHORE} (?:too|as well|as you go)|(?:remember|don't forget) to {_CHORE}|keep me posted
    (?:start|begin) (?:with|on) (?:step (?:1|one)|the first (?:step|task|one))|i trust you
    (?:i |i've |i have )?(?:reviewed|looked over) {_PLAN}|i(?:'ve| have)? read(?: through)? {_PLAN}
    (?:thanks|thank you) for the (?:detailed |clear )?(?:plan|explanation|details|summary|writeup)
    with (?:option|approach|plan) [a-e1-5]|(?:theo |voi )?phuong an [a-e1-5]|no changes
    (?:that's|this is) what i (?:meant|want|wanted|had in mind)|good luck
    {WHEN_DONE}|i'll (?:review|check|look at|test) (?:it|the (?:pr|diff|result|code)) {WHEN_DONE}
    i'll (?:review|check|look at) the (?:pr|diff|result)|i'll be (?:back|around|here|away|afk)
    go with option [a-e1-5]|step by step|one step at a time|all (?:the )?steps
    i'm (?:off|heading|going) (?:out|to lunch|to bed|home|afk)|(?:anh|chi|minh|toi) tin (?:em|ban)
    and see|(?:let's |and |we'll )?see how it (?:goes|turns out)
    we can (?:always )?(?:tweak|adjust|refine|iterate|polish)(?: on)?(?: it| things)?(?: as we go)?
    keep me updated
    on a (?:new|separate|feature) branch|(?:don't|try not to) break anything|be careful
    make sure nothing breaks|(?:start|begin) (?:with|on|from) the (?:top|beginning|{CODE_NOUN})
    claude|codex|gemini|cursor|copilot
    (?:lam )?xong (?:thi )?bao(?: lai)?(?: {_ME_VI})?|nho (?:viet|chay|them) test
    """)
)

COMPLIMENT = any_of("""
    agree|aligned|amazing|appreciate|awesome|beautiful|best|brilliant|captures|clever|cool
    convinced|thumbs up|what (?:i|we) (?:need|was after|were after)
    comprehensive|covered|covers|detailed|elegant|excellent|fair|fantastic|glad|good|great
    happy|helpful|ideal|logical|love|lovely|matches|nailed|neat|nice|nicely|perfect|perfectly
    reasonable|sensible|smart|solid|straightforward|super|superb|thanks?|thorough|understood
    wanted|wonderful|wow|much better|clean|cleaner|simple|simpler|sound|tidy|spot on|sense|trust
    excited|forward|impressive|impressed|satisfied|comfortable|on board|fan|in mind|works|hoping
    hay|tot|chi tiet|ro rang|gon|chuan|hop ly
""")
REFUSES = re.compile(
    r"\b(?:no|nope|not|never|\w+n't|stop|wait|hold|cancel|abort|reject\w*|but|instead|change"
    r"|khong|ko|chua|dung|khoan|thoi|huy|nhung)\b|👎|❌"
)
