"""Serves a stock django-oscar shop on loopback, and writes its address and products to DIR/shop.json."""

import json
import sys
from decimal import Decimal
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
import oscar
import oscar.defaults
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.urls import include, path

FOLDER = Path(sys.argv[1])
GOODS = ["Kettle", "Teapot", "Mug", "Saucer", "Strainer", "Caddy"]
FINISHES = ["Copper", "Enamel", "Glass", "Stoneware", "Walnut", "Steel", "Bamboo"]
urlpatterns = []


def configure():
    processors = [
        "django.template.context_processors.request",
        "django.template.context_processors.i18n",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
        "oscar.apps.search.context_processors.search_form",
        "oscar.apps.checkout.context_processors.checkout",
        "oscar.core.context_processors.metadata",
    ]
    search_index = {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(FOLDER / "index")}
    settings.configure(
        **{name: value for name, value in vars(oscar.defaults).items() if name.startswith("OSCAR_")},
        SECRET_KEY="for a test",
        ALLOWED_HOSTS=["127.0.0.1"],
        SITE_ID=1,
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        MEDIA_URL="/media/",
        MEDIA_ROOT=str(FOLDER / "media"),
        INSTALLED_APPS=[*oscar.INSTALLED_APPS, "sorl.thumbnail"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "shop.sqlite"}},
        # Creating the tables at once is much faster than replaying their history.
        MIGRATION_MODULES=NoMigrations(),
        HAYSTACK_CONNECTIONS={"default": search_index},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "oscar.apps.basket.middleware.BasketMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
    )
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)
    urlpatterns.append(path("i18n/", include("django.conf.urls.i18n")))
    urlpatterns.append(path("", include(apps.get_app_config("oscar").urls[0])))


class NoMigrations(dict):
    def __contains__(self, app):
        return True

    def __missing__(self, app):
        return None


def stock_the_shop():
    """42 products on three pages. Some are sold out, some have reviews, and each recommends another."""
    from oscar.apps.catalogue.categories import create_from_breadcrumbs

    def create(model, **fields):
        return apps.get_model(model).objects.create(**fields)

    kind = create("catalogue.ProductClass", name="Tableware")
    partner = create("partner.Partner", name="Warehouse")
    products, previous = [], None
    for number, (finish, good) in enumerate((finish, good) for finish in FINISHES for good in GOODS):
        name, code = f"{finish} {good}", f"TW-{1000 + number}"
        price, count = Decimal(495 + number * 735) / 100, number % 5
        product = create("catalogue.Product", title=name, upc=code, product_class=kind)
        product.categories.add(create_from_breadcrumbs(f"Tableware > {good}s"))
        record = {"partner_sku": code, "price": price, "price_currency": "GBP", "num_in_stock": count}
        create("partner.StockRecord", product=product, partner=partner, **record)
        if previous:
            create("catalogue.ProductRecommendation", primary=product, recommendation=previous)
        if number % 4 == 0:
            review = {"title": "Worth £5.00 more", "body": "Good.", "score": 4, "status": 1}
            create("reviews.ProductReview", product=product, name="A buyer", **review)
        availability = "in_stock" if count else "out_of_stock"
        products.append({"name": name, "sku": code, "price": f"{price:.2f}", "availability": availability})
        previous = product
    call_command("update_index", verbosity=0)
    return products


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


configure()
server = make_server("127.0.0.1", 0, get_wsgi_application(), handler_class=QuietHandler)
shop = {"url": f"http://127.0.0.1:{server.server_port}/", "products": stock_the_shop()}
(FOLDER / "shop.new").write_text(json.dumps(shop))
(FOLDER / "shop.new").rename(FOLDER / "shop.json")
server.serve_forever()
