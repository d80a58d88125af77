use mannerly_extract::sites::{self, SiteList};

use crate::utf16;

fn urls(list: &SiteList) -> Vec<&str> {
    list.sites.iter().map(|site| site.url.as_str()).collect()
}

#[test]
fn a_text_list_skips_comments_and_repeats_and_reports_the_rest() {
    let text = "# shops, \"ours\r\na.example # first\n\nhttp://127.0.0.1:8080/x?a=1,2\n\nme@a.example\nA.example\n12.5";
    let list = sites::read(text.as_bytes()).unwrap();
    assert_eq!(urls(&list), ["https://a.example/", "http://127.0.0.1:8080/x?a=1,2"]);
    assert_eq!(
        list.skipped,
        ["line 6: \"me@a.example\" is not a web address", "line 8: \"12.5\" is not a web address"]
    );
}

#[test]
fn a_spreadsheet_reads_alike_however_it_is_saved() {
    for delimiter in [",", ";", "\t", "|"] {
        let rows = "\"Blå, ApS\"¦a.example¦dkk¦/feed.xml\r\n¦¦¦\r\nB¦https://b.example/da¦¦\r\n";
        for top in ["Website list¦¦¦\r\n\r\nName¦Shop URL¦Currency¦Feed URL\r\n", ""] {
            let text = format!("{top}{rows}").replace('¦', delimiter);
            for bytes in [utf16(&text), text.into_bytes()] {
                let list = sites::read(&bytes).unwrap();
                assert_eq!(urls(&list), ["https://a.example/", "https://b.example/da"]);
                assert_eq!((list.sites[0].name.as_deref(), list.skipped.len()), (Some("Blå, ApS"), 0));
                if !top.is_empty() {
                    assert_eq!(list.sites[0].currency.as_deref(), Some("DKK"));
                    assert_eq!(list.sites[0].feed, "https://a.example/feed.xml".parse().ok());
                }
            }
        }
    }
}

#[test]
fn maps_give_eateries_with_a_website() {
    let json = r#"{"elements":[
        {"type":"node","id":1,"tags":{"amenity":"cafe","name":"A & B","contact:website":"a.example;b.example","website:menu":"a.example/carta"}},
        {"type":"way","id":1,"tags":{"amenity":"bar","website":"none"}},
        {"type":"node","id":2,"tags":{"amenity":"bank","website":"bank.example"}},{"type":"node","id":3}]}"#;
    let xml = r#"<osm><node id="1"><tag k="amenity" v="cafe"/><tag k="name" v="A &amp; B"/>
        <tag k="contact:website" v="a.example;b.example"/><tag k="website:menu" v="a.example/carta"/></node>
        <way id="1"><tag k="amenity" v="bar"/><tag k="website" v="none"/></way><node id="3"/></osm>"#;
    let list = sites::read(json.as_bytes()).unwrap();
    assert_eq!(list, sites::read(xml.as_bytes()).unwrap());
    assert_eq!(urls(&list), ["https://a.example/"]);
    assert_eq!(list.sites[0].menu, "https://a.example/carta".parse().ok());
    assert_eq!(list.skipped, ["way 1: \"none\" is not a web address"]);
    assert!(list.from_openstreetmap);
}

#[test]
fn an_unusable_file_names_the_cause() {
    for (bytes, cause) in [
        (&br#"{"elements":[],"remark":"runtime error: out of memory"}"#[..], "out of memory"),
        (b"<osm><remark> runtime error: timed out </remark></osm>", "timed out"),
        (b"<osm><node id='1'/>", "cut short"),
        (br#"{"features":[]}"#, "GeoJSON"),
        (b"url,name\na.example,Bl\xe5", "line 2 is not UTF-8"),
        (b"url,name\na.example,\"A\nb.example,B\n", "line 2 opens a quote"),
        (b"PK\x03\x04", "workbook"),
        (b"", "names no site"),
    ] {
        let message = sites::read(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
