"""The benchmark configs that come with the package, by name."""

from pathlib import Path

SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "configs").glob("*.toml"))}
RECIPES = Path(__file__).parent / "recipes.toml"
