"""Whether an author says that what looks wrong is meant, in the commonest languages."""

import re

_WRONG = (
    r"\bwrong|incorrect|\bbroken|\bbug(?:gy|s)?\b|mistake|flawed|faulty|\bbad\b|\bbiased"
    r"|mauvais|\bfau(?:x|sse|tif|tive)\b|erron[eé]|erreur|falsch|fehler|errad[oa]|sbagliat"
    r"|错误|錯誤|不正确|不遵守|间違|間違|誤っ|틀린|틀리|잘못|실수|ошиб|неправильн"
)
_OMITS = (
    r"\bomit|leaves? out|left out|\bdrop|\bforg[eo]t|\bbreak|oubli|\bomet|weglass"
    r"|省略|漏|去掉|빼|생략"
)
_HEAT = r"noise|bruit|rauschen|ruido|temp[eé]rat|\bcold|噪|温度|ノイズ|잡음|노이즈|온도"
_DELIBERATE = (
    r"on purpose|deliberate|intentional|purposely|volontairement|exprès|délibéré|à dessein"
    r"|absichtlich|bewusst|a propósito|de propósito|deliberad|apposta|volutamente"
    r"|故意|有意(?![义思])|刻意|わざと|意図的|あえて|일부러|의도적|고의|намеренно|специально"
)
_EXHIBIT = (
    r"(?:spot|find) the (?:bug|mistake|error)|what (?:goes|is) wrong|how not to|counter-?example"
    r"|(?:this|following|next|first) (?:\w+ )?(?:is|has|contains) "
    r"(?:wrong|incorrect|a (?:bug|mistake))"
    r"|(?:wrong|incorrect|broken|buggy) (?:version|way|sampler|implementation)"
    r"|trouve[rz] l'erreur|contre-exemple|version (?:fausse|erronée|fautive)"
    r"|反例|错误示范|错误的(?:写法|版本|实现)|找出错误|(?:틀린|잘못된) (?:예|코드|구현|방법)"
)
_OTHER_ARITHMETIC = (
    r"\bmod(?:ul[oa]r?)?\b|\bbase[ -]\d|\bbin[aä]\w*r|\bo[ck]tal|hexade|\bxor\b|\bboole|\bgf\("
    r"|进制|進[法数]|异或|取模|진법|진수|двоичн|по модулю"
)
_LABEL = rf"{_WRONG}|na[iï][vf]|uncorrected"


def _says(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.I))


def deliberate(text: str) -> bool:
    """Whether the text says that something is done on purpose."""
    return _says(_DELIBERATE, text)


def mentions_mistake(text: str) -> bool:
    """Whether the text speaks of anything wrong, meant or not."""
    return _says(f"{_WRONG}|{_EXHIBIT}", text)


def counts_otherwise(text: str) -> bool:
    """In another base, or modulo something, 1 + 1 need not be 2."""
    return _says(_OTHER_ARITHMETIC, text)


def announces_mistake(text: str) -> bool:
    """A step can be small on purpose and a mistake can be warned of, so ask for both at once."""
    return _says(_EXHIBIT, text) or any(
        deliberate(paragraph) and _says(f"{_WRONG}|{_OMITS}|{_HEAT}", paragraph)
        for paragraph in text.split("\n\n")
    )


def labelled_wrong(name: str, code: str) -> bool:
    """By its name, or by a comment such as `# WRONG: ...`."""
    words = re.sub(r"(?i)unbiased|debug", "", name).replace("_", " ")
    shouts = re.search(r"(?i)#\s*(wrong|bug|incorrect|faux|错误|틀림|잘못)", code)
    return _says(_LABEL, words) or bool(shouts) or announces_mistake(code)
