package dev.treadle.bench.ordinary;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.Node;

/** Requests that arrive at once each parse a large XML document, whose tree grows as they go. */
final class Parse {
    private static final int ORDERS = 50_000;

    private Parse() {}

    static void run(int requests) throws Exception {
        var text = new StringBuilder("<orders>");
        for (int id = 0; id < ORDERS; id++) {
            text.append("<order id='")
                    .append(id)
                    .append("'><item>part ")
                    .append(id)
                    .append("</item></order>");
        }
        byte[] document = text.append("</orders>").toString().getBytes(StandardCharsets.UTF_8);
        Jobs.runAll(requests, _ -> {
            Element orders = DocumentBuilderFactory.newDefaultInstance()
                    .newDocumentBuilder()
                    .parse(new ByteArrayInputStream(document))
                    .getDocumentElement();
            int id = 0;
            for (Node order = orders.getFirstChild(); order != null; order = order.getNextSibling(), id++) {
                Jobs.check(Integer.parseInt(((Element) order).getAttribute("id")) == id, "an order's id");
                Jobs.check(order.getTextContent().equals("part " + id), "an order's item");
            }
            Jobs.check(id == ORDERS, "the number of orders");
        });
    }
}
