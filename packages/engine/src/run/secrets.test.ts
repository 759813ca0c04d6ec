import { expect, test } from "vitest";
import { withoutSecrets } from "./secrets.js";

test.each([
  ["./app --password=hunter2 --steps=5", "./app --password=*** --steps=5"],
  ["./app --db-passwd hunter2 ./in.dat", "./app --db-passwd *** ./in.dat"],
  ["./app -password -hunter2 -v", "./app -password *** -v"],
  ["./app --token=correct horse battery -n 4", "./app --token=*** -n 4"],
  ["./app --apiKey 'a -b' -v", "./app --apiKey *** -v"],
  ["env AWS_SECRET_ACCESS_KEY=a/b+c MYSQL_PWD=x mpirun app", "env AWS_SECRET_ACCESS_KEY=*** MYSQL_PWD=*** mpirun app"],
  ["mpirun -x HF_TOKEN=abc --env=DB_PASS=def app", "mpirun -x HF_TOKEN=*** --env=DB_PASS=*** app"],
  ["app --db postgres://me:p@ss@db/runs", "app --db postgres://***@db/runs"],
  ["app https://store/f?sig=abc", "app https://store/f?sig=***"],
  ['app {"user":"me","password":"a b"}', 'app {"user":"me","password":***}'],
  ["app -H Authorization: Bearer abc in", "app -H Authorization: *** in"],
  ["app -u me:hunter2", "app -u me:***"],
  [`app ghp_${"a1".repeat(18)} 100`, "app *** 100"],
  ["app -p hunter2 in.dat", "app -p *** in.dat"],
  ["app Tr0ub4dor&3 --login=9f86d081884c7d659a2f 100", "app *** --login=*** 100"],
])("%s is shown as %s", (command, shown) => {
  expect(withoutSecrets({ command })).toEqual({ command: shown });
});

test("a secret's own entry is hidden, and ordinary settings are kept", () => {
  const ordinary = {
    command: "gmx mdrun -pin on -ntomp 2 --passes 3 --max-tokens=9 --keyword x --author me -s /home/key/topol.tpr",
    "command line": "app -p 4 -p topol.top -p run/x -deffnm md_2fs Water64.inp --size=1024x1024 1000000000000000000",
    PWD: "/home/me",
    "recorded at": "2026-01-05T10:00:00.000Z",
  };
  expect(withoutSecrets({ ...ordinary, GITHUB_TOKEN: "abc" })).toEqual({ ...ordinary, GITHUB_TOKEN: "***" });
});
