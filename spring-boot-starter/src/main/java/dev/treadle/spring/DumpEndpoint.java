package dev.treadle.spring;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.Diagnostics.DumpOption;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** {@code treadle dump} as the Actuator endpoint {@code treadledump}. */
@Endpoint(id = "treadledump")
public final class DumpEndpoint {
    DumpEndpoint() {}

    /** Returns the goroutines as JSON. Equal stacks are folded unless {@code group} is false, as it is built in memory. */
    @ReadOperation(produces = "application/json")
    public String json(@Nullable Boolean group) throws IOException {
        return NoScheduler.applies() ? NoScheduler.JSON : dump(EnumSet.of(DumpOption.JSON), group);
    }

    /** As {@link #json}, but in Go's format. */
    @ReadOperation(produces = "text/plain;charset=UTF-8")
    public String text(@Nullable Boolean group) throws IOException {
        return NoScheduler.applies() ? NoScheduler.TEXT : dump(EnumSet.noneOf(DumpOption.class), group);
    }

    private static String dump(Set<DumpOption> options, @Nullable Boolean group) throws IOException {
        if (group == null || group) options.add(DumpOption.GROUP);
        var out = new StringBuilder();
        Diagnostics.dump(out, options.toArray(DumpOption[]::new));
        return out.toString();
    }
}
