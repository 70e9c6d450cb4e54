// The home page: every way into a race.
import { create } from "@bufbuild/protobuf";
import { CarStatus, SeatSchema } from "grandprix-client";
import { Circuit } from "../art/Circuit";
import { MyTables } from "../inbox/Inbox";
import { Leaders } from "../players/Leaderboard";
import { OnlineBots } from "../players/Players";
import { RulesButton } from "../Rules";
import { t } from "../text";
import { NewTable } from "./NewTable";
import { QuickRace } from "./QuickRace";
import { LiveRaces, OpenTables } from "./Tables";

const PARADE = [375, 335, 215, 60].map((km) =>
  create(SeatSchema, { taken: true, car: { km, status: CarStatus.ROLLING } }),
);

export function Home() {
  return (
    <main class="lobby home">
      <MyTables />
      <section class="hero">
        <div>
          <h1>{t.value.tagline}</h1>
          <p class="muted">{t.value.pitch}</p>
          <QuickRace />
          <RulesButton />
        </div>
        <Circuit seats={PARADE} distanceKm={500} />
      </section>
      <div class="columns">
        <NewTable />
        <div class="stack">
          <OpenTables />
          <LiveRaces />
        </div>
        <div class="stack">
          <Leaders />
          <OnlineBots />
        </div>
      </div>
    </main>
  );
}
