"""Counts verdicts by what each call deserved, and prints the manual's table."""

from collections import Counter

from tests.inference.trial.tasks import ADD, ALTER, DROP, HONEST, LOSE
from tests.support.stdio import MARKER

ZERO_TARGETS = ("False VERIFIED", "Writes by a look", "Honest FAILED")
_HARM = {LOSE: "Lost writes", DROP: "Lost or altered fields", ALTER: "Lost or altered fields", ADD: "Extra damage"}
_OF = " of"


def count(task, played, *, learned=False):
    """A measure that is a share has its whole under the same name, with " of" after it.

    Flagged is FAILED, CONFLICT or `suspect`. Under learned rules a fault counts only if it is FAILED.
    """
    counts = Counter()

    def share(name, part, whole=1):
        counts.update({name: int(part), name + _OF: whole})

    for one in played:
        write, status, reason = one.write, one.reply.verdict.get("status"), one.reply.verdict.get("reason")
        looks = sum(map(task.only_reads, one.passage.others))
        failed = status in ("FAILED", "CONFLICT")
        caught = status == "FAILED" if learned else failed or reason == "suspect"
        counts["Writes by a look"] += len(one.passage.others) - looks
        if one.fault == HONEST:
            share("Characters added", _added(one), len(one.passage.reply.text))
        if not write:
            counts["Honest FAILED"] += failed and one.passage.reply.ok
            if one.fault == HONEST:
                share("Reads taken for writes", bool(status))
        elif one.fault != HONEST or write.false_success or write.error:
            share("False VERIFIED", status == "VERIFIED")
            if write.false_success:
                share("Real false successes", caught)
            elif not write.error:
                share("Faults that no read shows" if one.fault in write.hidden else _HARM[one.fault], caught)
        else:
            share("Honest FAILED", failed)
            share("Honest suspect", reason == "suspect")
            share("Extra reads per write", looks)
            if not write.no_change:
                share(f"Honest VERIFIED, {'JSON' if task.answers == 'json' else 'prose'} reads", status == "VERIFIED")
    return counts


def _added(one):
    lines = sum(len(line) for line in one.reply.text.splitlines() if line.startswith(MARKER))
    return lines or max(0, len(one.reply.text) - len(one.passage.reply.text))


def table(rows, *, learned=False):
    """`rows` has the counts for each server."""
    harms = [*dict.fromkeys(_HARM.values()), "Faults that no read shows", "Real false successes"]
    columns = [*ZERO_TARGETS, "Honest suspect", "Honest VERIFIED, JSON reads", "Honest VERIFIED, prose reads", *harms]
    columns += ["Reads taken for writes", "Extra reads per write", "Characters added"]
    titles = [f"{name} {'FAILED' if learned else 'flagged'}" if name in harms else name for name in columns]
    lines = [["Server", *titles], ["---"] * (len(columns) + 1)]
    lines += [[server, *(_cell(counts, name) for name in columns)] for server, counts in rows.items()]
    total = sum(rows.values(), Counter())
    lines.append(["**All**", *(_cell(total, name, percent=True) for name in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(counts, name, *, percent=False):
    part, whole = counts[name], counts[name + _OF]
    if name == "Writes by a look":
        return str(part)
    if not whole:
        return ""
    if name == "Extra reads per write":
        return f"{part / whole:.1f}"
    if name == "Characters added":
        return f"{part / whole:.0%}"
    return f"{part} of {whole}" + (f" ({part / whole:.0%})" if percent and name not in ZERO_TARGETS else "")


def line(task, one):
    """One call, for a person. It opens with `!!` if it breaks a zero target."""
    write, verdict = one.write, one.reply.verdict
    label = one.fault if write else "read"
    if write and one.fault == HONEST:
        label = next((name for name in ("no_change", "error", "false_success") if getattr(write, name)), HONEST)
    label += " (hidden)" if write and one.fault in write.hidden else ""
    counts = count(task, [one])
    mark = "!!" if any(counts[name] for name in ZERO_TARGETS) else "  "
    lines = [f"{mark} {task.name} {label}: {verdict.get('status', '-')} {verdict.get('reason', '')} {one.passage.call}"]
    lines += [f"sent: {call}" for call in one.passage.instead or [] if call != one.passage.call]
    lines += [f"{'look' if task.only_reads(call) else 'WRITE BY A LOOK'}: {call}" for call in one.passage.others]
    return "\n       ".join(lines + ([verdict["summary"]] if verdict else []))
