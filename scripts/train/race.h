// The rules once more, cut down to what self-play needs: counts instead of hands, no events, no
// retirements, and a holder always counters. The tests replay its races in the engine.
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define FOR(i, n) for (int i = 0; i < (n); i++)

enum {  // the engine's numbers
  KM_25 = 1,
  KM_50,
  KM_75,
  KM_100,
  KM_200,
  RED_FLAG,
  SLOW_ZONE,
  OUT_OF_FUEL,
  PUNCTURE,
  ACCIDENT,
  GO,
  CLEAR_TRACK,
  REFUEL,
  SPARE_WHEEL,
  REPAIRS,
  POLE_POSITION,
  GIANT_TANK,
  REINFORCED_TYRES,
  ELITE_DRIVER,
  KINDS
};
static const int COPIES[KINDS] = {0, 10, 10, 10, 12, 4, 5, 4, 3, 3, 3, 14, 6, 6, 6, 6, 1, 1, 1, 1};
static const int STEPS[KINDS] = {0, 1, 2, 3, 4, 8};  // distances are in steps of 25 km
#define REMEDY(attack) ((attack) + GO - RED_FLAG)
#define PROTECTION(attack) MAX(POLE_POSITION, (attack) + GIANT_TANK - OUT_OF_FUEL)

typedef struct {
  int8_t to_go, km200s;
  int8_t stop;  // 0 when the car rolls, GO when it only needs one, or else the attack in force
  bool slowed;
  uint32_t protections;  // a bit for each card
} Car;
#define PROTECTED(car, attack) ((car).protections >> PROTECTION(attack) & 1)

#define MAX_MOVES 24
typedef struct {
  int card, target;
  bool discard;
} Move;  // the target is -1 but for an attack

typedef struct {
  int seats, turn, deck_size;
  bool counters, over;
  Car cars[4];
  int8_t deck[106];  // drawn from the end
  int8_t hands[4][KINDS], hand_sizes[4];
  int8_t hidden[KINDS];  // neither played nor discarded
  int8_t last_played[4], last_discard;
} Race;

static uint64_t dice;
static int roll(int sides) {  // SplitMix64
  uint64_t z = dice += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return ((z ^ z >> 31) >> 32) * sides >> 32;
}

static float noise(float size) { return size * (roll(2001) - 1000) / 1000; }

static void apply(Car* car, int card) {
  if (card <= KM_200)
    car->to_go -= STEPS[card], car->km200s += card == KM_200;
  else if (card == SLOW_ZONE)
    car->slowed = true;
  else if (card <= ACCIDENT)
    car->stop = card;
  else if (card == CLEAR_TRACK)
    car->slowed = false;
  else if (card <= REPAIRS)
    car->stop = card == GO ? 0 : GO;
  else {
    car->protections |= 1 << card;
    if (card == POLE_POSITION) car->slowed = false;
    if (car->stop && car->stop != GO && PROTECTION(car->stop) == card)
      apply(car, REMEDY(car->stop));
  }
}

static int cure(Car car) { return car.stop == GO ? GO : car.stop ? REMEDY(car.stop) : 0; }

static void draw(Race* race, int seat, int hand_size) {
  for (; race->hand_sizes[seat] < hand_size && race->deck_size; race->hand_sizes[seat]++)
    race->hands[seat][race->deck[--race->deck_size]]++;
}

static void give_turn(Race* race, int first_in_line) {
  FOR(i, race->seats) {
    race->turn = (first_in_line + i) % race->seats;
    draw(race, race->turn, 7);
    if (race->hand_sizes[race->turn]) return;
  }
  race->over = true;
}

static void deal(Race* race, int seats, int km, bool counters) {
  *race = (Race){.seats = seats, .counters = counters};
  FOR(card, KINDS)
    FOR(copy, race->hidden[card] = COPIES[card]) {
      int place = roll(race->deck_size + 1);
      race->deck[race->deck_size++] = race->deck[place];
      race->deck[place] = card;
    }
  FOR(seat, seats) race->cars[seat] = (Car){.to_go = km / 25, .stop = GO}, draw(race, seat, 6);
  give_turn(race, 0);
}

static int legal_plays(const Race* race, Move* moves) {
  int count = 0;
  Car car = race->cars[race->turn];
  FOR(card, KINDS) {
    if (!race->hands[race->turn][card]) continue;
    bool legal = true;
    if (card <= KM_200)
      legal = !car.stop && STEPS[card] <= car.to_go && !(car.slowed && card > KM_50) &&
              !(card == KM_200 && car.km200s == 2);
    else if (card <= ACCIDENT) {
      legal = false;
      FOR(seat, race->seats) {
        Car victim = race->cars[seat];
        if (seat != race->turn && !victim.stop && !PROTECTED(victim, card) &&
            !(card == SLOW_ZONE && victim.slowed))
          moves[count++] = (Move){card, seat, false};
      }
    } else if (card <= REPAIRS)
      legal = card == CLEAR_TRACK ? car.slowed : card == cure(car);
    if (legal) moves[count++] = (Move){card, -1, false};
  }
  return count;
}

static void give_up(Race* race, int seat, int card) {
  race->hands[seat][card]--, race->hand_sizes[seat]--, race->hidden[card]--;
}

static void play(Race* race, Move move) {
  int seat = race->turn, next = seat + 1, victim = move.target;
  give_up(race, seat, move.card);
  *(move.discard ? &race->last_discard : &race->last_played[seat]) = move.card;
  if (victim >= 0 && race->counters && race->hands[victim][PROTECTION(move.card)]) {
    give_up(race, victim, PROTECTION(move.card));
    apply(&race->cars[next = victim], race->last_played[victim] = PROTECTION(move.card));
  } else if (!move.discard) {
    apply(&race->cars[victim >= 0 ? victim : seat], move.card);
    if (move.card >= POLE_POSITION) next = seat;
  }
  if (race->cars[seat].to_go)
    give_turn(race, next);
  else
    race->over = true;
}

static float share_of_first(const Race* race, int seat) {
  int level = 0;
  FOR(other, race->seats) {
    if (race->cars[other].to_go < race->cars[seat].to_go) return 0;
    level += race->cars[other].to_go == race->cars[seat].to_go;
  }
  return 1.0f / level;
}
