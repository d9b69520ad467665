"""Random choices that are recorded as a tree, so that they can be simplified and replayed.

Generators list the simplest option first, and a choice that is missing from a replayed tree is
the first.  Cutting a branch off therefore gives a simpler statement that is still well formed.
"""

import functools
from dataclasses import dataclass, field


@dataclass
class Part:
    name: str
    draws: list = field(default_factory=list)
    parts: list = field(default_factory=list)

    def walk(self):
        yield self
        for child in self.parts:
            yield from child.walk()


class Dice:
    """Draws from a random generator, or else from a recorded tree."""

    def __init__(self, random=None, replay=None):
        self.random = random
        self.record = Part("statement")
        self.replay = replay

    def below(self, limit):
        position = len(self.record.draws)
        if self.random:
            draw = int(self.random.random() * limit)
        elif self.replay and position < len(self.replay.draws):
            draw = self.replay.draws[position] % limit
        else:
            draw = 0
        self.record.draws.append(draw)
        return draw

    def pick(self, *options):
        return options[self.below(len(options))]

    def chance(self, percent):
        return self.below(100) >= 100 - percent

    def weighted(self, *pairs):
        """Takes (weight, option) pairs."""
        draw = self.below(sum(weight for weight, _ in pairs))
        for weight, option in pairs:
            if (draw := draw - weight) < 0:
                return option
        raise AssertionError


def part(method):
    """Gives each call of a generator's method a branch of its own."""
    name = method.__name__

    @functools.wraps(method)
    def branch(self, *args, **options):
        dice = self.dice
        record, replay = dice.record, dice.replay
        if replay:
            earlier = sum(child.name == name for child in record.parts)
            namesakes = [child for child in replay.parts if child.name == name]
            dice.replay = namesakes[earlier] if earlier < len(namesakes) else None
        dice.record = Part(name)
        record.parts.append(dice.record)
        result = method(self, *args, **options)
        dice.record, dice.replay = record, replay
        return result

    return branch
