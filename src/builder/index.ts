import type { Render } from "@anywidget/types";

import type { WidgetManager } from "./bqplot";
import type { Message } from "./messages";
import "./style.css";
import { View } from "./view";

const render: Render = ({ model, el }) => {
  const manager = model.widget_manager as unknown as WidgetManager;
  const view = new View(manager, (request) => model.send(request));
  const receive = (message: Message, buffers: DataView[]) => view.receive(message, buffers);
  model.on("msg:custom", receive);
  el.append(view.node);
  return () => {
    model.off("msg:custom", receive);
    view.close();
  };
};

export default { render };
