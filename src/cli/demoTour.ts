const SHOP = 'databricks.demo.shop';

/** What to try on a server that holds the demo. */
export function demoTour(url: string): string {
  return `
The demo is a web shop's warehouse, dbt project, dashboards and users.

Try these queries at ${url}/graphql

  # What feeds the revenue dashboard, and which code builds each table?
  { resource(uri: "bi.demo.revenue") {
      upstream(depth: -1) { edges { depth node { name definer { type name } } } } } }

  # What breaks if a column goes, and whom should I warn?
  { impact(uris: ["${SHOP}.raw.payments.column.amount_cents"]) {
      affected { edges { extent node { uri } } } users { nodes { name } } owners } }

  # Which tables feed no dashboard that anyone opened in the last 30 days?
  { resources(eql: "type = 'table' and not has downstream(type ~ 'dashboard' and has user(true, -30d))") {
      nodes { uri } } }

  # Who can open the dashboards, in which role, and what have they used this month?
  { resource(uri: "bi.demo") {
      members(depth: -1) { edges { role node { name uses(days: 30) { nodes { name } } } } } } }

Or these commands, in another terminal (in a checkout, put npx before them):

  headwater lineage bi.demo.revenue --url ${url}
  headwater lineage ${SHOP}.marts.daily_revenue --fields --url ${url}
  headwater impact ${SHOP}.raw.orders.column.status --url ${url}
`;
}
