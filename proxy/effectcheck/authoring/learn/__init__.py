"""Writes rules from the calls that a ledger holds. Each check is tried on those calls before it is printed.

recorded, routes   the calls of each tool or route, with what their looks saw
arguments          each value that a call sent, as an expression
places, lines      each place in an answer or a text, as a path
landings           the ways in which a value may have reached a place
effects            the checks under `expect`: one way for each argument, or else a state
preserve           the checks of what else may not change
rule, scope        a whole rule, for a read, and which calls it covers
groups             the calls of a tool that can share a rule
files, statements  a building block, for a file and for SQL
errors             `error_when`
trial              runs a rule on recorded calls, also with their effects spoiled
draft, layout      a rule and a config as text
lessons            all of this for each tool
"""

from effectcheck.authoring.learn.lessons import Lesson, config_of, found_for, lessons, recent_tools

__all__ = ["Lesson", "config_of", "found_for", "lessons", "recent_tools"]
