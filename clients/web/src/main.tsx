// The page's frame, around home or a table.
import { render } from "preact";
import { useEffect } from "preact/hooks";
import { Account, AccountLink } from "./account/Account";
import { Home } from "./home/Home";
import { Notices } from "./Notices";
import { linkTo, route } from "./route";
import { SignIn } from "./SignIn";
import { Replay } from "./table/Replay";
import { Table } from "./table/Table";
import { chooseLanguage, language, languages } from "./text";

function App() {
  const { table, replay, code } = route.value;
  const atTable = Boolean(table || replay || code);
  useEffect(() => scrollTo(0, 0), [table, replay, code]);
  return (
    <>
      <header class="top">
        <a class="brand" href={linkTo({})}>
          <img src="icon.svg" alt="" />
          Grand Prix
        </a>
        {!atTable && <AccountLink />}
        {Object.entries(languages).map(([tag, text]) => (
          <button
            key={tag}
            type="button"
            class="language"
            lang={tag}
            aria-label={`${tag}, ${text.language}`}
            aria-pressed={tag === language.value}
            onClick={() => chooseLanguage(tag)}
          >
            {tag}
          </button>
        ))}
      </header>
      {replay ? (
        <Replay key={replay} table={replay} code={code} />
      ) : atTable ? (
        <Table key={`${table}/${code}`} table={table} code={code} />
      ) : route.value.account ? (
        <Account />
      ) : (
        <Home />
      )}
      <Notices />
      <SignIn />
    </>
  );
}

render(<App />, document.body);
