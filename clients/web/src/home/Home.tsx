// The home page: every way into a race.
import { create } from "@bufbuild/protobuf";
import { CarStatus, SeatSchema } from "grandprix-client";
import { Circuit } from "../art/Circuit";
import { RulesButton } from "../Rules";
import { me } from "../session";
import { t } from "../text";
import { NewTable } from "./NewTable";
import { Leaderboard, OnlineBots } from "./Players";
import { QuickRace } from "./QuickRace";
import { MyTables, PublicTables } from "./Tables";

const PARADE = [375, 335, 215, 60].map((km) =>
  create(SeatSchema, { taken: true, car: { km, status: CarStatus.ROLLING } }),
);

export function Home() {
  const token = me.value?.token;
  return (
    <main class="home">
      {token && <MyTables key={token} />}
      <section class="hero">
        <div>
          <h1>{t.value.tagline}</h1>
          <p class="muted">{t.value.pitch}</p>
          <QuickRace />
          <RulesButton />
        </div>
        <Circuit seats={PARADE} distanceKm={500} />
      </section>
      {/* The listings start afresh with another player: a refused token stops them. */}
      <div class="lobby" key={token}>
        <NewTable />
        <div class="stack">
          <PublicTables />
        </div>
        <div class="stack">
          <Leaderboard />
          <OnlineBots />
        </div>
      </div>
    </main>
  );
}
