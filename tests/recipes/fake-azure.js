// A stand-in for the parts of Azure DevOps' REST API that the scripts call. It refuses any route it does not know.

import { URL } from "node:url";
import { serve } from "./support.js";

export const TOKEN = "job-token";
export const BOT = "build-service";
const PULL = "git/repositories/repo/pullRequests/7";

function route(state, method, { pathname, searchParams }, body) {
  const path = pathname.replace(/^\/org\/(project\/)?_apis\//, "").replace(PULL, "pull");
  const [first, second] = (path.match(/\d+/g) ?? []).map(Number);
  const name = `${method} ${path.replace(/\d+/g, "N")}`;
  if (name === state.broken || (name !== "GET connectionData" && !searchParams.has("api-version"))) return undefined;
  switch (name) {
    case "GET connectionData":
      return { authenticatedUser: { id: BOT } };
    case "GET pull":
      return { status: state.status, lastMergeSourceCommit: { commitId: state.head } };
    case "GET pull/threads":
      return { value: state.threads };
    case "POST pull/threads": {
      const { status, comments } = JSON.parse(body);
      const comment = { id: 1, author: { id: BOT }, content: comments[0].content };
      return state.threads.push({ id: state.threads.length + 1, status, comments: [comment] });
    }
    case "PATCH pull/threads/N/comments/N": {
      const { comments } = state.threads.find((thread) => thread.id === first);
      return Object.assign(comments.find((comment) => comment.id === second), JSON.parse(body));
    }
    case "GET build/builds": {
      const [branch, definition] = [searchParams.get("branchName"), searchParams.get("definitions")];
      return { value: state.builds.filter((build) => build.branch === branch && build.definition === definition) };
    }
    case "GET build/builds/N/artifacts":
      return { value: state.artifacts.filter((artifact) => artifact.build === first) };
  }
}

/** Serves a project with pull request 7. Returns its state, which a test may change, with the address as `url`. */
export async function fakeAzure(t) {
  const state = { status: "active", token: TOKEN, threads: [], builds: [], artifacts: [] };
  const server = await serve(t, ({ method, url, headers }, body) => {
    if (headers.authorization !== `Bearer ${state.token}`) return [203, "<html>Sign in</html>"];
    if (body && headers["content-type"] !== "application/json") return [415];
    const response = route(state, method, new URL(url, server), body);
    return response === undefined ? [404] : [200, JSON.stringify(response)];
  });
  return Object.assign(state, { url: `${server}/org/` });
}
