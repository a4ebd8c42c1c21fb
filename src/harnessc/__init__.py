"""Write agents, skills, rules and policy once, and compile them for every coding agent."""

from harnessc_base import __version__ as __version__

# Importing `typing` would double the time of a run in which nothing changed.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnessc.built_in import curated as curated
    from harnessc.diagnostics import ConflictError as ConflictError
    from harnessc.diagnostics import Diagnostic as Diagnostic
    from harnessc.diagnostics import EmitSecurityError as EmitSecurityError
    from harnessc.diagnostics import HarnesscError as HarnesscError
    from harnessc.diagnostics import SourceError as SourceError
    from harnessc.diagnostics import StrictError as StrictError
    from harnessc.edition import Edition as Edition
    from harnessc.edition import create_edition as create_edition
    from harnessc.emitting.operations import CheckResult as CheckResult
    from harnessc.emitting.operations import EmitResult as EmitResult
    from harnessc.emitting.operations import check as check
    from harnessc.emitting.operations import clean as clean
    from harnessc.emitting.operations import diff as diff
    from harnessc.emitting.operations import emit as emit
    from harnessc.executing import exec_gate as exec_gate
    from harnessc.fleet.operations import Fleet as Fleet
    from harnessc.git_hooks import set_git_hooks as set_git_hooks
    from harnessc.guarding.explaining import explain_policy as explain_policy
    from harnessc.importing.operation import ImportResult as ImportResult
    from harnessc.importing.operation import import_project as import_project
    from harnessc.inspecting.explain import explain as explain
    from harnessc.inspecting.lint import lint as lint
    from harnessc.inspecting.report import report as report
    from harnessc.lifecycle.budgets import Usage as Usage
    from harnessc.lifecycle.chain import anchor_chain as anchor_chain
    from harnessc.lifecycle.chain import canonicalize as canonicalize
    from harnessc.lifecycle.chain import chain_entry as chain_entry
    from harnessc.lifecycle.chain import verify_chain as verify_chain
    from harnessc.lifecycle.deciding import Person as Person
    from harnessc.lifecycle.engine import Lifecycle as Lifecycle
    from harnessc.lifecycle.moving import Deny as Deny
    from harnessc.lifecycle.moving import Move as Move
    from harnessc.lifecycle.stores import MemoryStore as MemoryStore
    from harnessc.lifecycle.stores import Store as Store
    from harnessc.model import Agent as Agent
    from harnessc.model import Command as Command
    from harnessc.model import Hook as Hook
    from harnessc.model import McpServer as McpServer
    from harnessc.model import Permission as Permission
    from harnessc.model import Policy as Policy
    from harnessc.model import Project as Project
    from harnessc.model import Resource as Resource
    from harnessc.model import Rule as Rule
    from harnessc.model import Skill as Skill
    from harnessc.packing.bundling import bundle as bundle
    from harnessc.packing.installing import PackResult as PackResult
    from harnessc.packing.operations import add_pack as add_pack
    from harnessc.packing.operations import approve_pack as approve_pack
    from harnessc.packing.operations import remove_pack as remove_pack
    from harnessc.packing.operations import sync_packs as sync_packs
    from harnessc.parts.runner import ToolCall as ToolCall
    from harnessc.rendering.bundle import Bundle as Bundle
    from harnessc.rendering.bundle import render as render
    from harnessc.runner.events import Event as Event
    from harnessc.runner.events import Question as Question
    from harnessc.runner.running import Runner as Runner
    from harnessc.runner.tracked import run_agent as run_agent
    from harnessc.schemas import schema as schema
    from harnessc.source.loading import load as load
    from harnessc.starter import init as init
    from harnessc.team.conversation import Team as Team
    from harnessc.tree import Home as Home
    from harnessc.verifying.operation import verify as verify
    from harnessc.verifying.recording_model import RecordingModel as RecordingModel
    from harnessc.verifying.session import run_scripted as run_scripted
    from harnessc.verifying.session import tool_call as tool_call
    from harnessc.watching import watch as watch
    from harnessc.workflows import Gate as Gate
    from harnessc.workflows import Workflow as Workflow
    from harnessc_memory import EndpointEmbedder as EndpointEmbedder
    from harnessc_memory import Hit as Hit
    from harnessc_memory import Memory as Memory
    from harnessc_memory import Tenant as Tenant
    from harnessc_sandbox.approvals import Approvals as Approvals
    from harnessc_sandbox.commands import AllowedCommand as AllowedCommand
    from harnessc_sandbox.gate import ExecGate as ExecGate
    from harnessc_sandbox.gate import ExecRecord as ExecRecord
    from harnessc_sandbox.gate import ExecRefused as ExecRefused
    from harnessc_sandbox.gate import ExecResult as ExecResult

_EXPORTS = {
    "fleet.operations": "Fleet",
    "runner.running": "Runner",
    "runner.tracked": "run_agent",
    "runner.events": "Event Question",
    "team.conversation": "Team",
    "edition": "Edition create_edition",
    "lifecycle.chain": "anchor_chain canonicalize chain_entry verify_chain",
    "lifecycle.engine": "Lifecycle",
    "lifecycle.moving": "Deny Move",
    "lifecycle.deciding": "Person",
    "lifecycle.budgets": "Usage",
    "lifecycle.stores": "MemoryStore Store",
    "workflows": "Gate Workflow",
    "built_in": "curated",
    "git_hooks": "set_git_hooks",
    "guarding.explaining": "explain_policy",
    "executing": "exec_gate",
    "verifying.operation": "verify",
    "verifying.recording_model": "RecordingModel",
    "parts.runner": "ToolCall",
    "verifying.session": "run_scripted tool_call",
    "inspecting.explain": "explain",
    "inspecting.lint": "lint",
    "inspecting.report": "report",
    "diagnostics": "ConflictError Diagnostic EmitSecurityError HarnesscError SourceError StrictError",
    "emitting.operations": "CheckResult EmitResult check clean diff emit",
    "importing.operation": "ImportResult import_project",
    "model": "Agent Command Hook McpServer Permission Policy Project Resource Rule Skill",
    "rendering.bundle": "Bundle render",
    "source.loading": "load",
    "starter": "init",
    "packing.operations": "add_pack approve_pack remove_pack sync_packs",
    "packing.installing": "PackResult",
    "packing.bundling": "bundle",
    "watching": "watch",
    "schemas": "schema",
    "tree": "Home",
}
_SANDBOX = {
    "approvals": "Approvals",
    "commands": "AllowedCommand",
    "gate": "ExecGate ExecRecord ExecRefused ExecResult",
}
_MODULES = {
    name: f"{package}.{module}"
    for package, exports in (("harnessc", _EXPORTS), ("harnessc_sandbox", _SANDBOX))
    for module, names in exports.items()
    for name in names.split()
} | dict.fromkeys(("EndpointEmbedder", "Hit", "Memory", "Tenant"), "harnessc_memory")

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'harnessc' has no attribute {name!r}")
        return getattr(__import__(_MODULES[name], fromlist=[name]), name)

    def __dir__() -> list[str]:
        return __all__
