// Until its fields hold the marks, Formgrader would drop what is typed, or save it over them.
document.documentElement.style.visibility = "hidden";

// The mathematics is MathML already. Formgrader asks for the marks, and then waits for MathJax's
// "End" to put the cursor in a field.
window.MathJax = { Hub: { Startup: { signal: { Interest: showOnceLoaded } } } };

function showOnceLoaded(listener) {
  $(document).one("ajaxStop", () => {
    document.documentElement.style.visibility = "";
    if (formgrader.grades.loaded && formgrader.comments.loaded) return listener("End");
    const failure = $('<div class="alert alert-danger" role="alert">');
    $("body").empty().append(failure.text("The marks could not be loaded. Reload the page."));
  });
}

// Formgrader's own saves overtake each other, fail in silence, and redraw what is being typed.
document.addEventListener("DOMContentLoaded", () => {
  const saved = new Set();
  const failures = new Map();
  let queue = Promise.resolve();
  let pending = 0;
  let typing = null;

  function saveInTurn(values) {
    this.set(values).trigger("request");
    pending += 1;
    queue = queue.then(() => send(this)).then(() => {
      showFailures();
      if (--pending) return;
      if (failures.size) $(document).off("finished_saving"); // which would leave the page
      for (const model of saved) model.trigger("sync");
      saved.clear();
    });
  }

  function send(model) {
    return new Promise((done) => {
      function success({ seen, needs_manual_grade }) {
        model.set({ seen, needs_manual_grade }); // the rest may have been typed over since
        saved.add(model);
        failures.delete(model);
        done();
      }
      function error({ status, responseText }) {
        const why = [400, 409].includes(status) ? responseText : "The server did not take it.";
        saved.delete(model);
        failures.set(model, `Not saved: ${model.get("name")}. ${why}`);
        done();
      }
      Backbone.sync("update", model, { success, error });
    });
  }

  function showFailures() {
    $("#not-saved").remove();
    if (!failures.size) return;
    const dismiss = $('<button class="btn btn-default">Dismiss</button>').click(() => {
      failures.clear();
      showFailures();
    });
    $('<div id="not-saved" class="alert alert-danger" role="alert">')
      .css({ position: "fixed", top: 60, left: "10%", right: "10%", zIndex: 2000 })
      .append([...failures.values()].map((text) => $("<p>").text(text)), dismiss)
      .appendTo("body");
  }

  function sparingTyping(render) {
    return function () {
      const view = Object.create(this);
      for (const name of ["$score", "$extra_credit", "$comment"]) {
        if (this[name]?.[0] === typing) view[name] = $();
      }
      render.call(view);
    };
  }

  Grade.prototype.save = Comment.prototype.save = saveInTurn;
  for (const { prototype } of [GradeUI, CommentUI]) prototype.render = sparingTyping(prototype.render);
  // As typed: a number field drops the comma of 0,5. The server reads it, or says why not.
  $(".score, .extra-credit").attr({ type: "text", inputmode: "decimal", autocomplete: "off" });
  GradeUI.prototype.save = function () {
    this.model.save({ manual_score: this.$score.val(), extra_credit: this.$extra_credit.val() });
  };
  addEventListener("input", ({ target }) => (typing = target), true);
  addEventListener("focusout", () => (typing = null), true);
  addEventListener("beforeunload", (event) => (pending || failures.size) && event.preventDefault());
});
