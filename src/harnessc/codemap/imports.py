"""Read a file's imports. A search finds each keyword, and the tree says whether it is code and what it names."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 100
MAX_USE_DEPTH = 16

_RUST_PATH = re.compile(rb"(?<![\w:])[a-z_]\w*+(?:::\w++)+")
_DOTTED_TYPE = re.compile(rb"(?<![\w.])(?:[A-Za-z_]\w*+\.){2,12}[A-Z]\w*+")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]+)"')


def text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: "Node", name: str) -> str:
    return text(node.child_by_field_name(name))


def read(package: str, root: "Node", source: bytes, code: bytes) -> tuple[list[str], list[str]]:
    """The imports, and the namespaces that the file declares. `code` is the source less strings and comments."""
    namespaces: list[str] = []
    if package == "python":
        found = [*_python(root, source)]
    elif package == "go":
        found = [*_go(root)]
        namespaces = [text(node.named_child(0)) for node in root.named_children if node.type == "package_clause"]
    elif package == "rust":
        inline = (path.decode() for path in _RUST_PATH.findall(code))
        found = [*_rust(root, source), *(f"use||{path}" for path in inline if not path.startswith(("super:", "self:")))]
    elif package in ("java", "c_sharp"):
        found = [*(_java(root) if package == "java" else _csharp(root, source))]
        found += map(bytes.decode, _DOTTED_TYPE.findall(code))
        namespaces = [*_namespaces(root, source)] or [""]
    else:
        found = [*_script(root, source)]
    return sorted(set(found) - {""}), sorted(set(namespaces))


def _at_keywords(root: "Node", source: bytes, *keywords: bytes) -> Iterator[tuple["Node", list["Node"]]]:
    """The node that each keyword is a part of, and those above it. Asking a node for its parent starts at the root."""
    for keyword in keywords:
        way = [root]
        for match in re.finditer(keyword + rb"\b", source):
            while len(way) > 1 and way[-1].end_byte <= match.start():
                way.pop()
            while len(way) < MAX_DEPTH and (child := _child_at(way[-1], match.start())):
                way.append(child)
            if len(way) > 2 and way[-1].byte_range == match.span():
                # A keyword can be a node with one token in it, as the `import` of `import()` is.
                end = -3 if len(way) > 3 and way[-2].byte_range == match.span() else -2
                yield way[end], way[:end]


def _child_at(node: "Node", offset: int) -> "Node | None":
    cursor = node.walk()
    child = None if cursor.goto_first_child_for_byte(offset) is None else cursor.node
    return child if child and child.start_byte <= offset else None


def _squeezed(node: "Node | None") -> str:
    return "".join(text(node).split())


def _python(root: "Node", source: bytes) -> Iterator[str]:
    """`MODULE`, or `MODULE:NAME` for a name that may itself be a module."""
    for node, above in _at_keywords(root, source, b"import", b"import_module"):
        names = [_squeezed(name.child_by_field_name("name") or name) for name in node.children_by_field_name("name")]
        if node.type == "import_statement":
            yield from names
        elif node.type == "import_from_statement":
            module = _squeezed(node.child_by_field_name("module_name"))
            yield from [f"{module}:{name}" for name in names] or [module]
        else:
            yield _first_string(above[-1] if node.type == "attribute" else node)


def _first_string(call: "Node") -> str:
    arguments = call.child_by_field_name("arguments")
    strings = (one for one in (arguments.named_children if arguments else ()) if one.type != "comment")
    first = next(strings, None)
    is_literal = first and first.type in ("string", "template_string") and "{" not in text(first)
    return text(first)[1:-1] if is_literal else ""


def _script(root: "Node", source: bytes) -> Iterator[str]:
    for node, _ in _at_keywords(root, source, b"import", b"from", b"require"):
        if node.type in ("import_statement", "export_statement", "import_require_clause"):
            yield field(node, "source")[1:-1]
        elif node.type == "call_expression" and field(node, "function") in ("require", "import"):
            yield _first_string(node)


def _go(root: "Node") -> Iterator[str]:
    for node in root.named_children:
        for part in node.named_children if node.type == "import_declaration" else ():
            for spec in part.named_children if part.type == "import_spec_list" else (part,):
                yield field(spec, "path")[1:-1]


def _java(root: "Node") -> Iterator[str]:
    for node in root.named_children:
        if node.type == "import_declaration":
            yield ".".join(_squeezed(part) for part in node.named_children if "comment" not in part.type)


def _csharp(root: "Node", source: bytes) -> Iterator[str]:
    """In Java's form, with `global ` before what holds for a whole project."""
    for node, _ in _at_keywords(root, source, b"using"):
        if node.type == "using_directive" and node.named_children:
            marks = {child.type for child in node.children}
            name = _squeezed(node.named_children[-1]).removeprefix("global::").partition("<")[0]
            yield "global " * ("global" in marks) + name + ".*" * marks.isdisjoint(("static", "="))


def _enclosing(above: list["Node"], kind: str) -> list[str]:
    return [field(node, "name") for node in above if node.type == kind]


def _namespaces(root: "Node", source: bytes) -> Iterator[str]:
    for node, above in _at_keywords(root, source, b"namespace", b"package"):
        if node.type == "package_declaration":
            yield from (_squeezed(part) for part in node.named_children if part.type.endswith("identifier"))
        elif node.type.endswith("namespace_declaration"):
            yield ".".join([*_enclosing(above, "namespace_declaration"), field(node, "name")])


def _rust(root: "Node", source: bytes) -> Iterator[str]:
    """`KIND|INLINE MODULES|WHAT`, where the kind is `use`, `mod`, or `path` for a module whose file is named."""
    for node, above in _at_keywords(root, source, b"use", b"mod"):
        if node.type == "use_declaration":
            within = "/".join(_enclosing(above, "mod_item"))
            yield from (f"use|{within}|{path}" for path in _used(node.child_by_field_name("argument"), "", 0))
        elif node.type == "mod_item" and not node.child_by_field_name("body"):
            within, before = "/".join(_enclosing(above, "mod_item")), node.prev_named_sibling
            while before and before.type == "attribute_item" and not _PATH_ATTRIBUTE.match(text(before)):
                before = before.prev_named_sibling
            named = _PATH_ATTRIBUTE.match(text(before)) if before and before.type == "attribute_item" else None
            yield f"path|{within}|{named[1]}" if named else f"mod|{within}|{field(node, 'name')}"


def _used(node: "Node | None", prefix: str, depth: int) -> Iterator[str]:
    if node is None or depth > MAX_USE_DEPTH or "comment" in node.type:
        return
    if node.type == "use_list":
        for item in node.named_children:
            yield from _used(item, prefix, depth + 1)
    elif node.type == "scoped_use_list":
        yield from _used(node.child_by_field_name("list"), f"{prefix}{field(node, 'path')}::", depth + 1)
    else:
        path = node.child_by_field_name("path") if node.type == "use_as_clause" else node
        yield (prefix + _squeezed(path)).removeprefix("::")
