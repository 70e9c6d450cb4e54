// facts -> 64 -> 32 -> the chance of winning, and how it learns (Adam).
#include <math.h>

#define OWN 0.3f  // the weight of a part that few facts share, so that it learns slowly
#define DECAY 0.02f
#define WIDE 64
#define NARROW 32
#define MAX_ROWS 2048
#define LANES 16
typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef union {
  float at[WIDE];
  Lanes lanes[WIDE / LANES];
} Wide;
typedef union {
  float at[NARROW];
  Lanes lanes[NARROW / LANES];
} Narrow;
#define EACH(v, width) _Pragma("GCC unroll 4") FOR(v, width / LANES)

typedef struct {
  Narrow middle[WIDE], bias, output;
  Wide rows[MAX_ROWS];
} Network;
typedef struct {
  int count;
  int16_t rows[MAX_FACTS];
} Input;
typedef struct {
  Wide wide;
  Narrow narrow;
} Activity;

static float noise(float size) { return size * (roll(2001) - 1000) / 1000; }

// While it learns, a fact's row is a blend of parts: one of its own, and others that it shares with
// like facts. So what is learned about a lead of 100 km carries over to a lead of 125.
#define PARTS_PER_ROW 7
static struct {
  int key, parts[PARTS_PER_ROW];
  float shares[PARTS_PER_ROW];
} blends[MAX_ROWS];
static int16_t row_of[FAMILIES << 18];
static int row_count = 1, part_count = 1;
static Network parts;

static int part_for(int role, int family, int value) {
  static int16_t part_of[PARTS_PER_ROW][FAMILIES][64];
  int16_t* part = &part_of[role][family][value];
  if (!*part) {
    *part = part_count++;
    FOR(i, WIDE) parts.rows[*part].at[i] = noise(0.02f);
  }
  return *part;
}

static void add_row(int key) {
  int row = row_of[key] = row_count++, family = key >> 18;
  int values[3] = {key >> 12 & 63, key >> 6 & 63, key & 63};
  assert(part_count + PARTS_PER_ROW < MAX_ROWS);
  blends[row].key = key;
  blends[row].parts[6] = part_count++, blends[row].shares[6] = OWN;
  FOR(i, 3) {
    // One part for the value itself, and one that grows with it.
    int middle = MIDDLES[family][i];
    if (!middle) continue;
    blends[row].parts[i] = part_for(i, family, values[i]);
    blends[row].shares[i] = middle > 4 ? OWN : 1;
    // A rival's facts start with its rank, and each rank has its own growth.
    blends[row].parts[3 + i] =
        part_for(3 + i, family, i && family >= F_rival_to_go ? values[0] : 0);
    blends[row].shares[3 + i] = (values[i] - middle) * (middle > 4 ? 3.0f : 1) / middle;
  }
}

static Input input_of(const Facts* facts) {
  Input input;
  FOR(i, input.count = facts->count) {
    if (!row_of[facts->keys[i]]) add_row(facts->keys[i]);
    input.rows[i] = row_of[facts->keys[i]];
  }
  return input;
}

static void randomise(Network* net) {
  FOR(i, WIDE)
    FOR(j, NARROW) parts.middle[i].at[j] = noise(0.25f);
  FOR(j, NARROW) parts.bias.at[j] = 0.1f, parts.output.at[j] = j % 2 ? 0.2f : -0.2f;
  *net = parts;
}

static float chance(const Network* net, const Input* input, Activity* activity) {
  Lanes wide[WIDE / LANES] = {0}, narrow[4][NARROW / LANES] = {0};  // four sums keep the CPU busy
  FOR(k, input->count)
    EACH(v, WIDE) wide[v] += net->rows[input->rows[k]].lanes[v];
  EACH(v, WIDE) activity->wide.lanes[v] = wide[v];
  FOR(i, WIDE) activity->wide.at[i] = MAX(activity->wide.at[i], 0);
  for (int i = 0; i < WIDE; i += 4)
    EACH(k, 4 * LANES)
      EACH(v, NARROW) narrow[k][v] += activity->wide.at[i + k] * net->middle[i + k].lanes[v];
  EACH(v, NARROW)
    activity->narrow.lanes[v] =
        net->bias.lanes[v] + narrow[0][v] + narrow[1][v] + narrow[2][v] + narrow[3][v];
  float odds = 0;
  FOR(j, NARROW)
    odds += (activity->narrow.at[j] = MAX(activity->narrow.at[j], 0)) * net->output.at[j];
  return 1 / (1 + expf(-odds));
}

// Adds the slope of the cross-entropy, given by how much the network's chance was too high.
static void add_slope(const Network* net, const Input* input, float error, Network* slope) {
  Activity activity, blame = {0};
  chance(net, input, &activity);
  FOR(j, NARROW) blame.narrow.at[j] = (activity.narrow.at[j] > 0) * error * net->output.at[j];
  EACH(v, NARROW) {
    slope->output.lanes[v] += error * activity.narrow.lanes[v];
    slope->bias.lanes[v] += blame.narrow.lanes[v];
  }
  FOR(i, WIDE) {
    float sum = 0;
    FOR(j, NARROW) sum += blame.narrow.at[j] * net->middle[i].at[j];
    blame.wide.at[i] = sum;
    EACH(v, NARROW) slope->middle[i].lanes[v] += activity.wide.at[i] * blame.narrow.lanes[v];
  }
  FOR(i, WIDE) blame.wide.at[i] *= activity.wide.at[i] > 0;
  FOR(k, input->count)
    EACH(v, WIDE) slope->rows[input->rows[k]].lanes[v] += blame.wide.lanes[v];
}

static void descend(Network* net, Network* slope, float rate) {
  static Network steps, means, squares;
  memcpy(&steps, slope, offsetof(Network, rows));
  memset(steps.rows, 0, part_count * sizeof(Wide));
  FOR(row, row_count)
    FOR(k, PARTS_PER_ROW)
      EACH(v, WIDE)
        steps.rows[blends[row].parts[k]].lanes[v] +=
            blends[row].shares[k] * slope->rows[row].lanes[v];
  memset(slope, 0, offsetof(Network, rows) + row_count * sizeof(Wide));

  float* restrict weight = (float*)&parts, * restrict step = (float*)&steps;
  float* restrict mean = (float*)&means, * restrict square = (float*)&squares;
  FOR(i, (float*)&parts.rows[part_count] - weight) {
    mean[i] += 0.1f * (step[i] - mean[i]);
    square[i] += 0.002f * (step[i] * step[i] - square[i]);
    weight[i] -= rate * (mean[i] / (sqrtf(square[i]) + 0.003f) + DECAY * weight[i]);
  }

  memcpy(net, &parts, offsetof(Network, rows));
  FOR(row, row_count) {
    Wide sum = {0};
    FOR(k, PARTS_PER_ROW)
      EACH(v, WIDE)
        sum.lanes[v] += blends[row].shares[k] * parts.rows[blends[row].parts[k]].lanes[v];
    net->rows[row] = sum;
  }
}
