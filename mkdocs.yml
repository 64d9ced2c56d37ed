site_name: card-envs
site_description: Reinforcement-learning environments made from four traditional card games
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/site/hooks.py]
exclude_docs: /site/
not_in_nav: /files/
validation:
  links: { anchors: warn, unrecognized_links: warn }
  nav: { omitted_files: warn }
markdown_extensions: [tables, pymdownx.superfences, { pymdownx.highlight: { noclasses: true } }]
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, experiments]
          options:
            show_root_heading: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            members_order: source
            heading_level: 3
nav:
  - Home: index.md
  - Start:
      - ranking.md
      - cores.md
      - stable-baselines3.md
      - environments.md
      - glossary.md
  - Games:
      - games/concentration.md
      - games/menagerie.md
      - games/lottery.md
      - games/card-lottery.md
  - Experiments:
      - training.md
      - evaluating.md
      - analysis.md
      - benchmark.md
      - playing.md
      - sharing.md
  - Results:
      - results/index.md
      - results/ranking.md
      - results/benchmark.md
      - results/agents.md
      - results/menagerie.md
      - results/text.md
      - results/games.md
      - results/speed.md
  - Other trainers:
      - trainers.md
      - jax.md
      - text.md
  - Extending:
      - adding-a-game.md
      - architecture.md
      - Contributing: contributing.md
  - Reference:
      - reference/environments.md
      - reference/experiments.md
      - reference/authoring.md
      - Changelog: changelog.md
