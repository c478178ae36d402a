// A vitest reporter that holds back the first run, and makes one for each request in its place.

import { serve } from "./requests.cjs";

export default class {
  async onInit(vitest) {
    const specifications = await vitest.globTestSpecifications();
    await serve(async ({ files, pattern }) => {
      vitest.setGlobalTestNamePattern(pattern ?? "");
      const wanted = specifications.filter(({ moduleId }) => files.includes(moduleId));
      const { testModules } = await vitest.runTestSpecifications(wanted);
      return testModules.every((it) => it.ok() || !files.includes(it.moduleId));
    });
  }
}
