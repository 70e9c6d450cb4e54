// The trainer. A run is kept in the file RUN, so that it can stop and go on. trainer.py drives it.
//
//   self_play start RUN SEED WEIGHTS          begins a run from a network
//   self_play train RUN SEATS RACES UNTIL     goes on to race number UNTIL, of RACES in all
//   self_play rate RUN SEATS RACES            prints how the actor does against its partners
//   self_play actor RUN, self_play critic RUN print a network
//   self_play show SEATS RACES                prints races with their facts, for the tests
#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "race.h"
#include "outlook.h"
#include "facts.h"
#include "network.h"
#include "drivers.h"
#include "learning.h"

static void load(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file || !fread(&run, sizeof run, 1, file) || !fread(&known, sizeof known, 1, file) ||
      !fread(&dice, sizeof dice, 1, file) || fclose(file))
    fprintf(stderr, "can't read the run in %s\n", path), exit(1);
}

static void save(const char* path) {
  char draft[4096];
  snprintf(draft, sizeof draft, "%s.new", path);
  FILE* file = fopen(draft, "wb");
  if (!file || !fwrite(&run, sizeof run, 1, file) || !fwrite(&known, sizeof known, 1, file) ||
      !fwrite(&dice, sizeof dice, 1, file) || fclose(file) || rename(draft, path))
    perror(path), exit(1);
}

static void rate(int seats, int races) {
  Driver actor = {.net = &run.actor.net}, first = {.net = &run.first};
  Driver counter = {.counter = &run.counter};
  printf("%.1f%% against the network that it began as, ",
         100 * share_against(&actor, &first, seats, races));
  printf("%.1f%% against the card counter, ", 100 * share_against(&actor, &counter, seats, races));
  printf("which has %.1f%% against that network\n",
         100 * share_against(&counter, &first, seats, races));
}

static void print_facts(const Facts* facts) {
  FOR(k, facts->count)
    if (facts->keys[k]) printf(","), print_fact(facts->keys[k]);
}

static void show(int seats) {
  Race race;
  Facts facts;
  deal_any(&race, seats);
  printf("race %d %d", race.cars[0].to_go * 25, race.counters);
  for (int i = 105; i >= 0; i--) printf(" %d", race.deck[i]);
  Driver driver = by_rule_of_thumb(5);
  while (!race.over) {
    Outlook o = outlook_of(&race, race.turn);
    Move moves[MAX_MOVES];
    int count = candidates(&race, &o, moves), judged = roll(seats);
    FOR(i, count) {
      Outlook next = after(o, &race, moves[i]);
      printf("\nweigh %d %d %d", moves[i].discard, moves[i].card, moves[i].target);
      facts_of(&next, &facts), print_facts(&facts);
    }
    printf("\njudge %d", judged);
    open_facts_of(&race, judged, &facts), print_facts(&facts);
    Move move = best_move(&driver, &race);
    printf("\nmove %d %d %d", move.discard, move.card, move.target);
    play(&race, move);
  }
  printf("\nshares");
  FOR(seat, seats) printf(" %f", share_of_first(&race, seat));
  printf("\n");
}

#define COMMAND(name, arguments) (argc == 2 + arguments && !strcmp(argv[1], name))

int main(int argc, char** argv) {
  if (COMMAND("start", 3)) {
    dice = strtoull(argv[3], NULL, 10);
    read_network(argv[4], &run.first);
    start_from(&run.actor, &run.first), start_from(&run.critic, &run.first);
    save(argv[2]);
  } else if (COMMAND("train", 4))
    load(argv[2]), learn(atoi(argv[3]), atoi(argv[4]), atoi(argv[5])), save(argv[2]);
  else if (COMMAND("rate", 3))
    load(argv[2]), rate(atoi(argv[3]), atoi(argv[4]));
  else if (COMMAND("actor", 1))
    load(argv[2]), print_network(&run.actor);
  else if (COMMAND("critic", 1))
    load(argv[2]), print_network(&run.critic);
  else if (COMMAND("show", 2))
    FOR(number, atoi(argv[3])) show(atoi(argv[2]));
  else
    return fprintf(stderr, "see the top of self_play.c for its commands\n"), 2;
}
