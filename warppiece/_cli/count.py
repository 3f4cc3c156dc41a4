"""`warppiece count`"""

import json
import sys
from typing import Annotated, Any

from warppiece._corpus.counting import count_files
from warppiece._corpus.reading.model import Reading
from warppiece.implementations.registry import AUTO

from . import options
from .options import option


def run(
    inputs: options.Inputs,
    model: options.Model,
    as_json: Annotated[bool, option("Print one JSON object.", "--json")] = False,
    max_length: Annotated[
        int | None, option("Count the rows over this length, and not over the model's limit.")
    ] = None,
    backend: options.Backend = AUTO,
    column: options.Column = None,
    pair_column: options.PairColumn = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header: options.Header = True,
    quotes: options.Quotes = True,
    skip_lines: options.SkipLines = None,
    special_tokens: options.SpecialTokens = True,
    eos: options.Eos = False,
    do_lower_case: options.LowerCase = None,
    tokenizer_type: options.TokenizerType = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    stages: options.Stages = False,
) -> None:
    """Count the rows and tokens of files, and show how long the rows are."""
    if max_length is not None and max_length < 0:
        raise ValueError(f"--max-length must not be negative, but is {max_length}")
    reading = Reading(
        options.last_column("--column", column),
        *((), encoding, delimiter, header, quotes, skip_lines),
        options.last_column("--pair-column", pair_column),
    )
    tokenizer = options.load_tokenizer(
        model, backend, scheduler, do_lower_case=do_lower_case, tokenizer_type=tokenizer_type
    )
    count = count_files(
        inputs,
        tokenizer,
        reading,
        format=format,
        add_special_tokens=special_tokens,
        eos=eos,
        workers=workers,
        scheduler=scheduler,
        progress=sys.stderr.isatty(),
    )
    limit = tokenizer._state.description.model_max_length if max_length is None else max_length
    facts = count.facts(limit)
    print(json.dumps(facts) if as_json else _for_people(facts), flush=True)
    options.print_summary(count.summary, stages)


def _for_people(facts: dict[str, Any]) -> str:
    lines = {"rows": f"{facts['rows']:,}", "tokens": f"{facts['tokens']:,}"}
    if facts["rows"]:
        lengths = (f"{name} {length:,}" for name, length in facts["percentiles"].items())
        lines["lengths"] = ", ".join([f"mean {facts['mean_length']:,.1f}", *lengths])
    lines["too long"] = "the model states no limit: see --max-length"
    if (limit := facts["limit"]) is not None:
        over, share = facts["rows_over_limit"], facts["share_over_limit"]
        lines["too long"] = f"{over:,} ({share:.2%}) over {limit:,} tokens"
    return "\n".join(f"{name:10}{value}" for name, value in lines.items())
