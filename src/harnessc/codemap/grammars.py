"""For each language: which nodes define a name, which only hold definitions, and how strings and comments look."""

import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

from harnessc_base.extras import needing

with needing("server"):
    from tree_sitter import Language


class Grammar(NamedTuple):
    """`types` have members. `values` are shown without their value. `holders` are looked through."""

    package: str
    types: frozenset[str]
    functions: frozenset[str]
    values: frozenset[str]
    holders: frozenset[str]
    prose: re.Pattern[bytes]
    test_mark: re.Pattern[bytes]


def _grammar(package: str, types: str, functions: str, values: str, holders: str, prose: str, tests: str) -> Grammar:
    kinds = [frozenset(names.split()) for names in (types, functions, values, holders)]
    return Grammar(package, kinds[0], kinds[1], kinds[2], kinds[3], *(re.compile(x.encode()) for x in (prose, tests)))


# An open string or comment runs to the end of its line or file, so that no text is scanned twice.
_DOUBLE = r'"(?:[^"\\\n]++|\\[\s\S])*+"?'
_SINGLE = _DOUBLE.replace('"', "'")
_TRIPLE = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:""")?'
_SLASHES = r"//.*|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"

_SCRIPT = _grammar(
    "typescript",
    "class_declaration abstract_class_declaration interface_declaration internal_module",
    "function_declaration generator_function_declaration function_signature method_definition method_signature"
    " abstract_method_signature enum_declaration",
    "variable_declarator type_alias_declaration public_field_definition field_definition assignment_expression",
    "export_statement lexical_declaration variable_declaration ambient_declaration expression_statement",
    rf"\*\*/\*|\\/|{_SLASHES}|{_DOUBLE}|{_SINGLE}",  # A glob in a template, or `\/` in a regex, opens no comment.
    r"\n\s{0,8}(?:describe|it|test)(?:\.\w+)?\(",
)
GRAMMARS = {
    "python": _grammar(
        "python",
        "class_definition",
        "function_definition",
        "assignment type_alias_statement",
        "decorated_definition expression_statement if_statement else_clause elif_clause try_statement block",
        "|".join(("#.*", _TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE)),
        r"def test",
    ),
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "javascript": _SCRIPT._replace(package="javascript"),
    "go": _grammar(
        "go",
        "type_spec",
        "function_declaration method_declaration method_elem",
        "const_spec var_spec type_alias",
        "type_declaration const_declaration var_declaration var_spec_list",
        rf"{_SLASHES}|{_DOUBLE}|{_CHARACTER}|`[^`]*+`?",
        r"\nfunc (?:Test|Example|Fuzz|Benchmark)",
    ),
    "rust": _grammar(
        "rust",
        "trait_item impl_item mod_item",
        "function_item function_signature_item struct_item enum_item union_item macro_definition",
        "const_item static_item type_item",
        "",
        rf'{_SLASHES}|{_CHARACTER}|r#"(?:[^"]++|"(?!#))*+"?|"(?:[^"\\]++|\\[\s\S])*+"?',
        r"#\[(?:\w+::)?\w{0,8}test\b",
    ),
    "java": _grammar(
        "java",
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        "method_declaration constructor_declaration",
        "",
        "enum_body_declarations",
        rf"{_SLASHES}|{_TRIPLE}|{_DOUBLE}|{_CHARACTER}",
        r"@(?:Parameterized|Repeated)?Test\b",
    ),
    "csharp": _grammar(
        "c_sharp",
        "class_declaration interface_declaration struct_declaration record_declaration",
        "method_declaration constructor_declaration delegate_declaration enum_declaration property_declaration",
        "",
        "namespace_declaration file_scoped_namespace_declaration declaration_list preproc_if preproc_else preproc_elif",
        rf'{_SLASHES}|{_TRIPLE}|@"(?:[^"]++|"")*+"?|{_DOUBLE}|{_CHARACTER}',
        r"\[(?:Fact|Theory|Test|TestCase|TestMethod)\b",
    ),
}


@cache
def load(name: str) -> Language:
    package = GRAMMARS[name].package
    with needing("server"):
        module = import_module(f"tree_sitter_{package}")
    return Language(getattr(module, f"language_{name}" if package == "typescript" else "language")())
