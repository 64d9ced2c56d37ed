#!/bin/sh
# Makes the pictures of the games again. Run it from the root of the project.
set -e
rm -f docs/pictures/concentration-study.png
for game in concentration menagerie lottery card_lottery; do
    rm -f docs/pictures/$game.gif docs/pictures/$game.png
done
card-envs record ConcentrationDuel expert --start 30 --seconds 30 --speed 1.5 --width 600 --out docs/pictures/concentration.gif
card-envs record ConcentrationDuel expert --start 36.5 --out docs/pictures/concentration.png
card-envs record ConcentrationStudy expert --start 3 --width 600 --out docs/pictures/concentration-study.png
card-envs record Menagerie expert --start 2.8 --seconds 13 --width 600 --out docs/pictures/menagerie.gif
card-envs record Menagerie expert --start 32 --out docs/pictures/menagerie.png
card-envs record Lottery expert --seconds 21 --width 600 --out docs/pictures/lottery.gif
card-envs record Lottery expert --start 21 --out docs/pictures/lottery.png
card-envs record CardLottery expert --start 7.2 --seconds 26 --speed 1.25 --width 600 --out docs/pictures/card_lottery.gif
card-envs record CardLottery expert --start 9 --out docs/pictures/card_lottery.png
