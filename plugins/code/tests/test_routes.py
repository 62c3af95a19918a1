"""A route leads to its handler, and a handler to its routes."""

import pytest

# Each has a handler for `POST /api/orders`, and one named `show` for `GET /api/orders/7`.
PROJECTS = {
    "django": {
        "site/urls.py": "urlpatterns = [path('api/', include('shop.urls'))]\n",
        "shop/__init__.py": "",
        "shop/views.py": "class create(View): pass\ndef show(request, id): pass\n",
        "shop/urls.py": """from . import views
urlpatterns = [
    path("orders/", views.create.as_view(), name="new"),
    re_path(r"^orders/(?P<id>[^/]+)/$", login_required(views.show)),
]""",
    },
    "flask": {
        "app.py": "from orders import bp\napp.register_blueprint(bp, url_prefix='/api')\n",
        "orders.py": """bp = Blueprint("orders", __name__, url_prefix="/orders")
@bp.route("/")
def index(): pass
@bp.route("/", methods=["POST"])
@login_required
def create(): pass
@bp.get("/<int:id>")
def show(id): pass
""",
    },
    "fastapi": {
        "main.py": """app, router = FastAPI(), APIRouter()
@router.post(
    "/orders",
    status_code=201,
)
async def create(): pass
@router.get("/orders/{id}")
def show(id): pass
app.include_router(router, prefix="/api")
""",
    },
    "express": {
        "app.js": "const app = express();\napp.use('/api/orders', auth, require('./routes'));\n",
        "client.js": "export const send = (form) => axios.post('/api/orders', form.data);\n",
        "orders.js": "exports.create = () => {};\nexports.show = () => {};\n",
        "routes.js": """const orders = require('./orders');
const router = express.Router();
router.route('/').get((req, res) => res.end()).post(check, orders.create);
router.get('/:id', wrap(orders.show));
module.exports = router;
""",
    },
    "hono": {
        "index.ts": """const api = new Hono();
function create(c) {}
const show = (c) => c.json({});
api.post('/orders', create).get('/orders/:id', show);
app.route('/api', api);
""",
    },
    "rails": {
        "config/routes.rb": """Rails.application.routes.draw do
  namespace :api do
    resources :orders, only: [:create, :show]
  end
end
""",
        "app/controllers/orders_controller.rb": "class OrdersController\n  def show; end\nend\n",
        "app/controllers/api/orders_controller.rb": "class Api::OrdersController\n"
        "  def create; end\n  def show; end\nend\n",
    },
    "spring": {
        "Orders.java": """@RestController @RequestMapping("/api/orders")
class Orders {
  @GetMapping void index() {}
  @PostMapping(produces = "text/plain")
  void create() {}
  @RequestMapping(value = "/{id}", method = RequestMethod.GET)
  void show() {}
}""",
    },
    "spring in kotlin": {
        "Orders.kt": """@RestController
@RequestMapping("/api/orders")
class Orders(val db: Db) {
  @PostMapping
  fun create() {}
  @GetMapping("/{id}")
  fun show() {}
}
""",
    },
    **{
        name: {
            "main.go": "package main\nfunc create() {}\nfunc show() {}\n"
            f"func main() {{\n{code}\n}}\n"
        }
        for name, code in {
            "net/http": 'mux.HandleFunc("POST /api/orders", create)\n'
            'mux.Handle("GET /api/orders/{id}", http.HandlerFunc(show))',
            "chi": 'r.Route("/api/orders", func(r chi.Router) {\n'
            'r.Post("/", create)\nr.With(auth).Get("/{id}", show)\n})',
            "gin": 'api := r.Group("/api")\norders := api.Group("/orders")\n'
            'orders.POST("", auth, create)\norders.GET("/:id", show)',
            "gorilla": 's := r.PathPrefix("/api").Subrouter()\n'
            's.HandleFunc("/orders", create).Methods(http.MethodPost)\n'
            's.HandleFunc("/orders/{id}", show).Methods("GET")',
        }.items()
    },
}


def indexed(context, files):
    """Wait for the index, since a search answers from a scan until that is ready."""
    assert context.write(files)("architecture").ok


@pytest.mark.parametrize("framework", PROJECTS)
def test_a_route_leads_to_its_handler_and_back(context, framework):
    indexed(context, PROJECTS[framework])
    for query, name in (
        ("Where is POST /api/orders handled?", "create"),
        ("GET /api/orders/7", "show"),
    ):
        [hit] = [
            e for e in context("search", query=query).data["hits"] if "handles" in e["snippet"]
        ]
        assert hit["symbol"].rpartition(".")[2] == name
        [handler] = context("callers", query=f"{hit['path']}::{hit['symbol']}").data["definitions"]
        [route] = handler["routes"]
        assert "/api/orders" in route["route"]
        assert framework != "rails" or "/api/" in hit["path"]


def test_next_routes_come_from_paths(context):
    files = {
        "src/app/(shop)/orders/[id]/route.ts": "export function GET() {}\n"
        "export function PUT() {}\n",
        "src/app/cart/page.tsx": "export default function Cart() { return <p/> }\n",
        "pages/api/ping/index.js": "export default (req, res) => res.end()\n",
    }
    indexed(context, files)
    for query, name in (("PUT /orders/7", "PUT"), ("/cart", "Cart"), ("GET /api/ping", "default")):
        assert context("search", query=query).data["hits"][0]["symbol"] == name
    assert "route.ts:2 PUT /orders/[id]" in context("callers", query="PUT /orders/7").text


def test_the_actions_inside_rails_resources(context):
    routes = """Rails.application.routes.draw do
  resources :orders do
    member { post :pay }
    collection { get "late" }
    get "bill", to: "orders#invoice"
  end
end"""
    actions = "".join(f"def {name}; end\n" for name in ("pay", "late", "invoice", "show"))
    indexed(context, {"routes.rb": routes, "a.rb": f"class OrdersController\n{actions}end\n"})
    wanted = {"POST /orders/7/pay": "pay", "GET /orders/late": "late", "/orders/7/bill": "invoice"}
    for query, action in wanted.items():
        assert context("search", query=query).data["hits"][0]["symbol"].endswith(action)


def test_a_handler_written_in_place_is_found_at_its_route(context):
    indexed(context, {"app.js": "\napp.delete('/orders/:id', async (req, res) => {});\n"})
    assert context("search", query="DELETE /orders/7").text.startswith("- app.js:2 handles DELETE")
    assert "handles" not in context("search", query="GET /orders/7").text
