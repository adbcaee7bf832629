package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import org.junit.jupiter.api.Test;

class InertOutputTest {
    @Test
    void controlsGoAndTextStaysWhereverThePartsEnd() {
        var filter = new InertOutput();
        var shown = new ByteArrayOutputStream();
        for (byte next : "a\033[2J\r\u009b1m\n\tÛ£日本\f".getBytes(UTF_8)) {
            byte[] part = {next};
            filter.clean(part);
            shown.writeBytes(part);
        }
        assertThat(shown.toString(UTF_8)).isEqualTo("a?[2J?¿1m\n\tÛ£日本\f");
    }
}
