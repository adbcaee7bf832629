package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.SchedulingGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A real Tomcat on virtual threads, under the agent, with Actuator on a port of its own. */
@ConcurrentTest
class StarterIT {
    private static Service service;

    @BeforeAll
    static void start() {
        service = new Service(
                "spring.threads.virtual.enabled=true",
                "spring.profiles.active=functions",
                "logging.level.org.apache.catalina.core=off",
                "management.server.address=127.0.0.1",
                "management.server.port=0",
                "management.endpoints.web.base-path=/manage",
                "management.endpoints.web.path-mapping.health=up",
                "management.endpoints.web.exposure.include=health,treadledoctor,treadledump",
                "management.endpoint.health.probes.add-additional-paths=true",
                "treadle.spring.weights./items/{id}=25",
                "treadle.spring.weights./readyz=77",
                "treadle.spring.probes.routes=/ping",
                "treadle.spring.shedding.enabled=true",
                "treadle.spring.shedding.retry-after=7");
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @AfterEach
    void everyEntryWasClosed() {
        for (String name : Service.groups()) {
            Await.until(() -> SchedulingGroup.named(name).stats().goroutines() == 0);
        }
        assertThat(service.routes.unbalanced).isEmpty();
    }

    @Test
    void eachPatternHasAGroupWithItsWeightAndItsMeters() {
        assertThat(admitted("/items/1").body()).isEqualTo("/items/{id}");
        assertThat(admitted("/items/2").body()).isEqualTo("/items/{id}");
        assertThat(admitted("/function/3").body()).isEqualTo("/function/{id}");
        assertThat(admitted("/").body()).isEqualTo("/");
        assertThat(SchedulingGroup.named("/items/{id}").weight()).isEqualTo(25);
        MeterRegistry registry = service.context.getBean(MeterRegistry.class);
        Await.until(() ->
                registry.find("treadle.group.cpu.seconds").tag("group", "/function/{id}").functionCounters().stream()
                        .anyMatch(cpu -> cpu.count() > 0));
    }

    @Test
    void unmatchedUrlsCreateNoGroup() {
        List<String> before = Service.groups();
        for (String path : List.of("/nothing", "/items/1/2", "/webjars/x.js")) {
            HttpResponse<String> answer = service.get(path);
            assertThat(answer.statusCode()).isEqualTo(404);
            assertThat(answer.body()).isEqualTo("error in none");
        }
        assertThat(Service.groups()).isEqualTo(before);
    }

    @Test
    void laterDispatchesStayInTheFirstRoutesGroup() {
        assertThat(admitted("/callable").body()).isEqualTo("/callable");
        assertThat(admitted("/fails").body()).isEqualTo("error in /fails");
        assertThat(admitted("/forward?to=/items/1").body()).isEqualTo("/forward");
        assertThat(admitted("/forward?to=/callable").body()).isEqualTo("/forward");
        assertThat(Service.groups()).doesNotContain("/error");
    }

    @Test
    void probesAreHeavyUnlessGivenAWeight() {
        for (String path : List.of("/manage/up", "/manage/up/liveness")) {
            assertThat(manage(path, "*/*").body()).contains("UP");
        }
        for (String path : List.of("/livez", "/readyz", "/ping")) {
            assertThat(service.get(path).statusCode()).isEqualTo(200);
        }
        assertThat(List.of("/manage/up", "/manage/up/**", "/livez", "/ping", "/readyz"))
                .map(name -> SchedulingGroup.named(name).weight())
                .containsExactly(1000, 1000, 1000, 1000, 77);
    }

    @Test
    void onlyAnOverloadedRouteIsShedAndOnlyMeanwhile() {
        try (var _ = new Overload("/busy")) {
            HttpResponse<String> refusal = answerWhere("/busy", status -> status == 503);
            assertThat(refusal.headers().firstValue("Retry-After")).hasValue("7");
            assertThat(refusal.body()).contains("\"status\":503");
            assertThat(admitted("/items/1").statusCode()).isEqualTo(200);
        }
        assertThat(admitted("/busy").body()).isEqualTo("/busy");
    }

    @Test
    void probesAndActuatorAreNeverShed() {
        for (String path : List.of("/livez", "/ping")) {
            try (var _ = new Overload(path)) {
                assertThat(service.get(path).statusCode()).isEqualTo(200);
            }
        }
        try (var _ = new Overload("/manage/treadledump")) {
            assertThat(manage("/manage/treadledump", "*/*").statusCode()).isEqualTo(200);
        }
    }

    @Test
    void anAsyncRequestThatWasAdmittedIsNotShedLater() throws Exception {
        CompletableFuture<HttpResponse<String>> answer = service.send("server", "/later", "*/*");
        CompletableFuture<String> result = service.routes.pending.take();
        Await.until(() -> SchedulingGroup.named("/later").stats().goroutines() == 0);
        try (var _ = new Overload("/later")) {
            result.complete("written");
            assertThat(answer.join().body()).isEqualTo("{\"written\":{\"group\":\"/later\"}}");
        }
    }

    @Test
    void dumpAndDoctorAnswerInJsonAndInText() {
        assertThat(manage("/manage/treadledump", "*/*").body()).startsWith("{\"groups\":[");
        assertThat(manage("/manage/treadledump?group=false", "text/plain").body())
                .startsWith("goroutine ")
                .contains("DumpEndpoint");
        var text = service.send("management", "/manage/treadledoctor?seconds=1", "text/plain");
        assertThat(manage("/manage/treadledoctor?seconds=1", "*/*").body())
                .startsWith("{")
                .contains("\"findings\"");
        assertThat(text.join().statusCode()).isEqualTo(200);
        assertThat(text.join().body()).isNotBlank().doesNotStartWith("{");
        for (String seconds : List.of("0", "61", "soon")) {
            assertThat(manage("/manage/treadledoctor?seconds=" + seconds, "*/*").statusCode())
                    .isEqualTo(400);
        }
        assertThat(service.get("/manage/treadledump").statusCode()).isEqualTo(404);
    }

    private static HttpResponse<String> manage(String path, String accept) {
        return service.send("management", path, accept).join();
    }

    /** On a loaded machine any route can be overloaded for a moment. */
    private static HttpResponse<String> admitted(String path) {
        return answerWhere(path, status -> status != 503);
    }

    private static HttpResponse<String> answerWhere(String path, IntPredicate status) {
        while (true) {
            HttpResponse<String> answer = service.get(path);
            if (status.test(answer.statusCode())) return answer;
        }
    }

    /** Keeps more goroutines computing in a group than there are Ps. */
    private static final class Overload implements AutoCloseable {
        private final AtomicBoolean stop = new AtomicBoolean();
        private final List<Thread> loops = new ArrayList<>();

        Overload(String name) {
            SchedulingGroup group = SchedulingGroup.named(name);
            try (var _ = group.enter()) {
                for (int i = 0; i < 6; i++)
                    loops.add(Thread.startVirtualThread(() -> Spin.preemptiblyUntil(stop::get)));
            }
            Await.until(group::isOverloaded);
        }

        @Override
        public void close() {
            stop.set(true);
            Await.until(() -> loops.stream().noneMatch(Thread::isAlive));
        }
    }
}
