package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.SchedulingGroup;
import dev.treadle.spring.ManagementRoutes.Kind;
import dev.treadle.testing.ChildJvm;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.servlet.function.ServerResponse;

/** In a JVM of its own, since groups are never removed. */
class GroupLimitTest {
    @Test
    void aRouteThatCanHaveNoGroupIsServedInNone() throws Exception {
        assertThat(ChildJvm.stock().run(ManyRoutes.class).successfulOut())
                .containsOnlyOnce("500 routes have a scheduling group")
                .containsOnlyOnce("may have 200 characters")
                .contains("served: none /route1 /route499 none /weighted /ping none");
    }

    static final class ManyRoutes {
        private static final HandlerFunction<ServerResponse> HANDLER =
                _ -> ServerResponse.ok().build();

        private ManyRoutes() {}

        public static void main(String[] args) throws IOException {
            var weights = Weights.read(new MockEnvironment().withProperty("treadle.spring.weights./weighted", "5"));
            weights.apply();
            var probes = new TreadleProperties.Probes(1000, Set.of("/ping", "/late"));
            var interceptor = new GroupInterceptor(
                    new RouteGroups(probes, weights, _ -> Kind.APPLICATION),
                    new TreadleProperties.Shedding(true, Duration.ZERO));
            String tooLong = "/" + "x".repeat(200);
            var served = new StringBuilder("served: " + serve(interceptor, tooLong));
            for (int i = 1; i < 2 * SchedulingGroup.MAX_GROUPS; i++) serve(interceptor, "/route" + i);
            for (String pattern : new String[] {"/route1", "/route499", "/route500", "/weighted", "/ping"}) {
                served.append(' ').append(serve(interceptor, pattern));
            }
            serve(interceptor, tooLong);
            for (int i = Service.groups().size(); i < SchedulingGroup.MAX_GROUPS; i++) SchedulingGroup.named("own" + i);
            System.out.println(served.append(' ').append(serve(interceptor, "/late")));
        }

        private static String serve(GroupInterceptor interceptor, String pattern) throws IOException {
            var request = new MockHttpServletRequest();
            var response = new MockHttpServletResponse();
            request.setAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE, pattern);
            if (!interceptor.preHandle(request, response, HANDLER)) return "refused";
            String group = Service.Routes.group();
            interceptor.afterCompletion(request, response, HANDLER, null);
            return group;
        }
    }
}
