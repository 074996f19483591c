// MLflow keeps in the browser what no link or tag can set. This answers for it where it reads that.
(() => {
  const stored = Storage.prototype.getItem;
  const DEFAULTS = {
    "mlflow.workflowType_v1": '"machine_learning"', // else breadcrumbs lead to pages with no runs
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": "true", // else a chat covers the table
  };
  const TABLE = /^MLflowLocalStorage-.*-ExperimentPage-\["(\d+)"\]-ReactComponentState$/;

  function savedView(experiment, key) {
    const request = new XMLHttpRequest();
    request.open("GET", `ajax-api/2.0/mlflow/experiments/get?experiment_id=${experiment}`, false);
    request.send();
    const tags = request.status === 200 ? JSON.parse(request.response).experiment.tags : null;
    const tag = tags?.find((tag) => tag.key === `mlflow.sharedViewState.${key}`);
    return tag ? JSON.parse(tag.value).state : null;
  }

  Storage.prototype.getItem = function (key) {
    const experiment = TABLE.exec(key)?.[1];
    if (!experiment) return stored.call(this, key) ?? DEFAULTS[key] ?? null;
    // After Back or Reload the address still names a view, and MLflow no longer applies it.
    const named = /[?&]viewStateShareKey=(ordbench[\w-]*)/.exec(location.hash)?.[1];
    const view = savedView(experiment, named ?? "ordbench");
    if (view && named) return view;
    // The user's own changes last until the view changes, or this port serves another store.
    if (view && view !== stored.call(this, `${key}-from`)) {
      this.setItem(`${key}-from`, view);
      this.setItem(key, view);
    }
    return stored.call(this, key);
  };
})();
