"""How the members of an ensemble differ."""

from tfmeta.recipes import Recipe

# Changes to the input dropout and the epochs, and a factor on the metaphor weight. Member 0 is the recipe.
VARIATIONS = (
    (0, 0, 1),
    (-0.1, 0, 1.5),
    (0.1, 1, 1),
    (0, -1, 0.75),
    (-0.1, -1, 1),
    (0.1, 0, 0.75),
    (0, 1, 1.5),
)


def member_recipes(recipe: Recipe) -> list[Recipe]:
    if recipe.encoder == "pretrained":
        # Fine-tuning varies enough with the seed, and equal members can share one network in memory.
        return [recipe] * recipe.ensemble
    members = []
    for index in range(recipe.ensemble):
        dropout, epochs, factor = VARIATIONS[index % len(VARIATIONS)]
        weight = recipe.metaphor_weight
        changes = {
            "input_dropout": min(max(recipe.input_dropout + dropout, 0), max(recipe.input_dropout, 0.9)),
            "epochs": max(recipe.epochs + epochs, 1),
            "metaphor_weight": weight if isinstance(weight, str) else weight * factor,
        }
        members.append(recipe.override(changes))
    return members
