/* global document, GraphiQL, React, ReactDOM */

const defaultQuery = `# Ctrl-Enter runs a query, and Ctrl-Space suggests fields.
#
# If this server asks for a key, put it under Headers, below,
# and then re-fetch the schema with the button at the left:
#   { "Authorization": "Bearer YOUR_KEY" }

{
  resources(types: ["table"], first: 10) {
    totalCount
    nodes {
      uri
      upstream {
        nodes {
          uri
        }
      }
    }
  }
}
`;

ReactDOM.createRoot(document.getElementById('app')).render(
  React.createElement(GraphiQL, {
    fetcher: GraphiQL.createFetcher({ url: '/graphql', enableIncrementalDelivery: false }),
    defaultQuery,
    defaultEditorToolsVisibility: 'headers',
  }),
);
