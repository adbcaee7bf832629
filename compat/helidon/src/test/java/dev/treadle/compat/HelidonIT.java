package dev.treadle.compat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.EchoService;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HelidonIT {
    @Test
    void servesFromGoroutinesAndStops() throws Exception {
        try (var child = ChildJvm.agent().start(HelidonService.class)) {
            var service = new EchoService(child);
            service.assertGoroutinesAnswer();
            service.assertStopsQuietly();
        }
    }
}
