"""Says in plain words which method is best, by how much, and what is a tie."""

from collections.abc import Sequence

from ranking.evaluation.outcomes import FEW_QUERIES, Comparison, Outcome


def on_one(comparison: Comparison) -> str:
    """Such as "blend is best, at 2.4 times the score of popular, the floor. irh ties with it."."""
    best, floor = comparison.outcomes[0], comparison[comparison.floor]
    if len(comparison.outcomes) == 1:
        return f"Only {floor.method}, the floor, was run."
    if not best.ndcg.value:
        return "No method found anything."
    tied = [each.method for each in comparison.outcomes[1:] if each.ties_with_best]
    if not best.beats_floor:
        level = [name for name in (best.method, *tied) if name != floor.method]
        rest = f"{_listed(level)} {_ties(level)} with it" if level else "the others are worse"
        words = f"No method clearly beats {floor.method}, the floor: {rest}."
    else:
        rest = (
            f"{_listed(tied)} {_ties(tied)} with it." if tied else "No other method ties with it."
        )
        words = f"{best.method} is best, {_margin(best, floor)} {floor.method}, the floor. {rest}"
    if comparison.queries < FEW_QUERIES:
        words += f" There are too few queries ({comparison.queries}) to be sure."
    return words


def on_lead(lead: Comparison) -> str:
    return f"On {lead.protocol} ({lead.about}), {_continued(on_one(lead))}"


def on_others(lead: Comparison, comparisons: Sequence[Comparison], default: str) -> str:
    """Where else than in the `lead` the `default` method is not the one to use."""
    others = [
        each
        for each in comparisons
        if each is not lead and each.queries >= FEW_QUERIES and default in each
    ]
    if not others:
        return ""
    lost = [
        f"{each.outcomes[0].method} on {each.protocol}"
        for each in others
        if not each[default].ties_with_best
    ]
    if not lost:
        rest = _listed([each.protocol for each in others])
        return f"On {rest}, {default} is best or ties with the best."
    return f"Elsewhere, {default} is beaten only by {_listed(lost)}."


def _margin(best: Outcome, floor: Outcome) -> str:
    if not floor.ndcg.value:
        return "while nothing is found by"
    ratio = best.ndcg.value / floor.ndcg.value
    return f"at {ratio:.1f} times the score of" if ratio >= 2 else f"{ratio - 1:.0%} above"


def _continued(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _ties(names: Sequence[str]) -> str:
    return "ties" if len(names) == 1 else "tie"
